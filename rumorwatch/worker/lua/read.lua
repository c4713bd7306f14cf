-- KEYS: events. ARGV: for each event, a count and that many post ids.
-- Returns, for each event, its revision, its state and those posts.
local replies, at = {}, 1
for index, key in ipairs(KEYS) do
  local last = at + tonumber(ARGV[at])
  local reply = redis.call('HMGET', key, REVISION, STATE, unpack(ARGV, at + 1, math.min(at + CHUNK, last)))
  for from = at + 1 + CHUNK, last, CHUNK do
    for _, post in ipairs(redis.call('HMGET', key, unpack(ARGV, from, math.min(from + CHUNK - 1, last)))) do
      reply[#reply + 1] = post
    end
  end
  replies[index] = reply
  at = last + 1
end
return replies
