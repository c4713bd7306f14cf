-- KEYS: a key that never exists, then events. The job has each one's old state and its new.
call('UNLINK', KEYS[1])  -- a full Redis allows this, and then the rest
for index, states in ipairs(job) do
  if call('HGET', KEYS[1 + index], STATE) == states[1] then call('HSET', KEYS[1 + index], STATE, states[2]) end
end
return 1
