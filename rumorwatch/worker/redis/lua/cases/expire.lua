-- The job names notes that may have expired. Those that have are dropped, and are due a tombstone in the journal.
write_even_if_full()
for _, name in ipairs(job) do
  if tonumber(call('ZSCORE', EXPIRIES, name) or now_ms) < now_ms then
    if call('ZREM', NAMES, name) == 1 and call('ZSCORE', CHANGES, name) then
      delete(name)  -- workers that hold it in memory must hear of it first
    else
      call('HDEL', NOTES, name)
      call('ZREM', EXPIRIES, name)
      call('ZREM', CHANGES, name)
    end
    call('SADD', UNJOURNALED, name)
  end
end
save_clock()
return 'ok'
