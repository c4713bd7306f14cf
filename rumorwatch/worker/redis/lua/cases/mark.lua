-- The job has fields to set in META, each before its value, and the names of notes to journal again.
write_even_if_full()
for _, name in ipairs(job.unjournaled) do call('SADD', UNJOURNALED, name) end
if #job.fields > 0 then call('HSET', META, unpack(job.fields)) end
return 'ok'
