-- KEYS: an event, the unsettled events.
-- ARGV: revision expected, event id, 1 to drop all that the event holds, new state or '' for none,
--       then id and record of each post.
-- The event keeps its time to live.
if (redis.call('HGET', KEYS[1], REVISION) or '0') ~= ARGV[1] then return 0 end
local ttl = redis.call('PTTL', KEYS[1])
redis.call('SREM', KEYS[2], ARGV[2])  -- a full Redis allows this, and then the rest
if ARGV[3] == '1' then redis.call('UNLINK', KEYS[1]) end
if ARGV[4] == '' then return 1 end
redis.call('HSET', KEYS[1], REVISION, ARGV[1] + 1, STATE, ARGV[4])
for from = 5, #ARGV, CHUNK do
  redis.call('HSET', KEYS[1], unpack(ARGV, from, math.min(from + CHUNK - 1, #ARGV)))
end
if ttl >= 0 then redis.call('PEXPIRE', KEYS[1], math.max(ttl, 1)) end
redis.call('SADD', KEYS[2], ARGV[2])
return 1
