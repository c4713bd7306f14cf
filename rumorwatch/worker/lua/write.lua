-- KEYS: the offsets, the outbox, then events.
-- ARGV: time to live in ms, outbox field, outbox value, count of partitions;
--       for each partition: name, offset expected, next offset;
--       for each event: revision expected, state, count of posts, then id and record of each post.
-- Every check comes before the first write, since Redis does not roll a script back.
local first_event = 5 + 3 * tonumber(ARGV[4])
for at = 5, first_event - 1, 3 do
  if (redis.call('HGET', KEYS[1], ARGV[at]) or '') ~= ARGV[at + 1] then return 'offset' end
end
local at = first_event
for index = 3, #KEYS do
  if (redis.call('HGET', KEYS[index], REVISION) or '0') ~= ARGV[at] then return 'event' end
  at = at + 3 + 2 * tonumber(ARGV[at + 2])
end

at = first_event
for index = 3, #KEYS do
  local key, last = KEYS[index], at + 2 + 2 * tonumber(ARGV[at + 2])
  redis.call('HSET', key, REVISION, ARGV[at] + 1, STATE, ARGV[at + 1],
    unpack(ARGV, at + 3, math.min(at + 2 + CHUNK, last)))
  for from = at + 3 + CHUNK, last, CHUNK do
    redis.call('HSET', key, unpack(ARGV, from, math.min(from + CHUNK - 1, last)))
  end
  redis.call('PEXPIRE', key, ARGV[1])
  at = last + 1
end
for at = 5, first_event - 1, 3 do
  redis.call('HSET', KEYS[1], ARGV[at], ARGV[at + 2])
end
if ARGV[3] ~= '' then redis.call('HSET', KEYS[2], ARGV[2], ARGV[3]) end
return 'ok'
