-- KEYS: a note, and a key that never exists. ARGV: value expected, value. The note keeps its time to live.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
redis.call('UNLINK', KEYS[2])  -- a full Redis allows this, and then the rest
redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL')
return 1
