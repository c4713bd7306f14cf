-- KEYS: the offsets, the outbox, the erasures, the unsettled events, then notes, then events.
-- ARGV: the batch in MessagePack, as RedisStore.write lays it out; in parts if it is huge.
local batch, call = cmsgpack.unpack(ARGV[2] and table.concat(ARGV) or ARGV[1]), redis.call
local notes_from, events_from = 4, 4 + #batch.notes

-- Every check comes before the first write, since Redis does not roll a script back.
for _, advance in ipairs(batch.advances) do
  if (call('HGET', KEYS[1], advance[1]) or '') ~= advance[2] then return 'offset' end
end
if batch.erasures and call('SCARD', KEYS[3]) ~= batch.erasures then return 'ledger' end
for index, note in ipairs(batch.notes) do
  if (call('GET', KEYS[notes_from + index]) or '') ~= note[1] then return 'note' end
end
for index, event in ipairs(batch.events) do
  if tonumber(call('HGET', KEYS[events_from + index], REVISION) or 0) ~= event[1] then return 'event' end
end

-- A full Redis refuses a script's first write, and none after it.
for _, advance in ipairs(batch.advances) do call('HSET', KEYS[1], advance[1], advance[3]) end
if batch.outputs then call('HSET', KEYS[2], batch.name, batch.outputs) end
for index, note in ipairs(batch.notes) do
  local key, value, ttl_ms = KEYS[notes_from + index], note[2], note[3]
  if ttl_ms then call('SET', key, value, 'PX', ttl_ms) else call('SET', key, value) end
end
local fields = {}
for index, event in ipairs(batch.events) do
  local key, state, ids, posts = KEYS[events_from + index], event[2], event[3], event[4]
  if state == '' then
    call('UNLINK', key)
  else
    local count = 4
    fields[1], fields[2], fields[3], fields[4] = REVISION, event[1] + 1, STATE, state
    for at = 1, #ids do
      if count == CHUNK then
        call('HSET', key, unpack(fields, 1, count))
        count = 0
      end
      fields[count + 1], fields[count + 2], count = ids[at], posts[at], count + 2
    end
    call('HSET', key, unpack(fields, 1, count))
    call('PEXPIRE', key, batch.ttl_ms)
  end
end
if #batch.settled > 0 then call('SREM', KEYS[4], unpack(batch.settled)) end
return 'ok'
