-- Adds a page to the staged copy of a huge event: these posts or, given a cursor, the event's other fields.
-- KEYS: the copy, the event. Returns the copy's size and the next cursor, or nothing if the copy was lost.
local job, cursor = read_job(), '0'
if call('HLEN', KEYS[1]) ~= job.size then return {} end
if job.cursor then
  make_hash_if_lone(KEYS[2])
  local page = call('HSCAN', KEYS[2], job.cursor, 'COUNT', job.count)
  for at = 1, #page[2], 2 do call('HSETNX', KEYS[1], page[2][at], page[2][at + 1]) end
  cursor = page[1]
else
  set_posts(KEYS[1], job.ids, job.posts, {}, 0)
end
call('PEXPIRE', KEYS[1], job.ttl_ms)
return {call('HLEN', KEYS[1]), cursor}
