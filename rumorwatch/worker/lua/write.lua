-- KEYS: the offsets, the outbox, the erasures, the unsettled events, then notes, then events.
-- ARGV: time to live in ms, outbox field, outbox value, erasures expected,
--       counts of settled events, of partitions and of notes; the settled events' ids;
--       for each partition: name, offset expected, next offset;
--       for each note: value expected, value, time to live in ms or 0;
--       for each event: revision expected, state or '' to drop it, count of posts, then each id and record.
-- Every check comes before the first write, since Redis does not roll a script back.
local first_partition = 8 + tonumber(ARGV[5])
local first_note = first_partition + 3 * tonumber(ARGV[6])
local first_event, first_event_key = first_note + 3 * tonumber(ARGV[7]), 5 + tonumber(ARGV[7])
for at = first_partition, first_note - 1, 3 do
  if (redis.call('HGET', KEYS[1], ARGV[at]) or '') ~= ARGV[at + 1] then return 'offset' end
end
if ARGV[4] ~= '' and redis.call('SCARD', KEYS[3]) ~= tonumber(ARGV[4]) then return 'ledger' end
for index = 5, first_event_key - 1 do
  if (redis.call('GET', KEYS[index]) or '') ~= ARGV[first_note + 3 * (index - 5)] then return 'note' end
end
local at = first_event
for index = first_event_key, #KEYS do
  if (redis.call('HGET', KEYS[index], REVISION) or '0') ~= ARGV[at] then return 'event' end
  at = at + 3 + 2 * tonumber(ARGV[at + 2])
end

-- A full Redis refuses a script's first write, and none after it.
for at = first_partition, first_note - 1, 3 do
  redis.call('HSET', KEYS[1], ARGV[at], ARGV[at + 2])
end
if ARGV[3] ~= '' then redis.call('HSET', KEYS[2], ARGV[2], ARGV[3]) end
for index = 5, first_event_key - 1 do
  local at = first_note + 3 * (index - 5)
  if ARGV[at + 2] == '0' then
    redis.call('SET', KEYS[index], ARGV[at + 1])
  else
    redis.call('SET', KEYS[index], ARGV[at + 1], 'PX', ARGV[at + 2])
  end
end
at = first_event
for index = first_event_key, #KEYS do
  local key, last = KEYS[index], at + 2 + 2 * tonumber(ARGV[at + 2])
  if ARGV[at + 1] == '' then
    redis.call('UNLINK', key)
  else
    redis.call('HSET', key, REVISION, ARGV[at] + 1, STATE, ARGV[at + 1],
      unpack(ARGV, at + 3, math.min(at + 2 + CHUNK, last)))
    for from = at + 3 + CHUNK, last, CHUNK do
      redis.call('HSET', key, unpack(ARGV, from, math.min(from + CHUNK - 1, last)))
    end
    redis.call('PEXPIRE', key, ARGV[1])
  end
  at = last + 1
end
if first_partition > 8 then redis.call('SREM', KEYS[4], unpack(ARGV, 8, first_partition - 1)) end
return 'ok'
