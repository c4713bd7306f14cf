-- KEYS: events. ARGV: a MessagePack array, with the ids of some posts for each event.
-- Returns, for each event that exists, its string if it is lone, or else its revision, its state and those posts.
local replies = lone_events()
for index, ids in ipairs(read_job()) do
  if not replies[index] then
    local key = KEYS[index]
    local reply = call('HMGET', key, REVISION, STATE, unpack(ids, 1, math.min(CHUNK, #ids)))
    for from = 1 + CHUNK, #ids, CHUNK do
      for _, post in ipairs(call('HMGET', key, unpack(ids, from, math.min(from + CHUNK - 1, #ids)))) do
        reply[#reply + 1] = post
      end
    end
    replies[index] = reply[1] and reply
  end
end
return replies
