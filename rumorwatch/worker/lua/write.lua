-- KEYS: the offsets, the outbox, the erasures, the unsettled events, then events.
-- ARGV: time to live in ms, outbox field, outbox value, erasures expected,
--       count of settled events, count of partitions; the settled events' ids;
--       for each partition: name, offset expected, next offset;
--       for each event: revision expected, state, count of posts, then id and record of each post.
-- Every check comes before the first write, since Redis does not roll a script back.
local first_partition = 7 + tonumber(ARGV[5])
local first_event = first_partition + 3 * tonumber(ARGV[6])
for at = first_partition, first_event - 1, 3 do
  if (redis.call('HGET', KEYS[1], ARGV[at]) or '') ~= ARGV[at + 1] then return 'offset' end
end
if ARGV[4] ~= '' and redis.call('SCARD', KEYS[3]) ~= tonumber(ARGV[4]) then return 'ledger' end
local at = first_event
for index = 5, #KEYS do
  if (redis.call('HGET', KEYS[index], REVISION) or '0') ~= ARGV[at] then return 'event' end
  at = at + 3 + 2 * tonumber(ARGV[at + 2])
end

-- A full Redis refuses a script's first write, and none after it.
at = first_event
for index = 5, #KEYS do
  local key, last = KEYS[index], at + 2 + 2 * tonumber(ARGV[at + 2])
  redis.call('HSET', key, REVISION, ARGV[at] + 1, STATE, ARGV[at + 1],
    unpack(ARGV, at + 3, math.min(at + 2 + CHUNK, last)))
  for from = at + 3 + CHUNK, last, CHUNK do
    redis.call('HSET', key, unpack(ARGV, from, math.min(from + CHUNK - 1, last)))
  end
  redis.call('PEXPIRE', key, ARGV[1])
  at = last + 1
end
for at = first_partition, first_event - 1, 3 do
  redis.call('HSET', KEYS[1], ARGV[at], ARGV[at + 2])
end
if ARGV[3] ~= '' then redis.call('HSET', KEYS[2], ARGV[2], ARGV[3]) end
if first_partition > 7 then redis.call('SREM', KEYS[4], unpack(ARGV, 7, first_partition - 1)) end
return 'ok'
