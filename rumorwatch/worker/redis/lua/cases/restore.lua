-- Takes the records of one partition of the journal, from one offset up to another.
-- A record is {name, offset, time in ms, the note or '' for a tombstone}.
local field = 'journal:' .. job.partition
local reached = tonumber(call('HGET', META, field) or 0)
if reached < job.from then return 'behind' end

write_even_if_full()
for _, record in ipairs(job.records) do
  local name, packed = record[1], record[4]
  if record[2] >= reached then
    local stored = version_of(get(name))
    -- A tombstone has no version. It follows its deletion by DELETED_MS, so a note that is older is the deleted one.
    local version = packed ~= '' and version_of(packed) or (record[3] - DELETED_MS / 2) * 1000
    if version < stored then
      call('SADD', UNJOURNALED, name)  -- unless the newer record follows, compaction would keep this one
    elseif packed ~= '' then
      clock = math.max(clock, version)
      if version > stored then
        put(name, packed)
        call('HDEL', SWEEPS, 'done')  -- no sweep has seen it
      end
      call('SREM', UNJOURNALED, name)
    elseif stored > 0 then
      delete(name)
    end
  end
end
call('HSET', META, field, digits(math.max(reached, job.to)))
save_clock()
return 'ok'
