-- KEYS: an event, the unsettled events, a key that never exists. The event keeps its time to live.
-- The job has the revision expected and a new state and posts, or no state, to drop the event.
local job = read_job()
if not is_at_revision(KEYS[1], job.revision) then return 0 end
write_even_if_full(KEYS[3])
if job.state then
  make_hash_if_lone(KEYS[1])
  set_posts(KEYS[1], job.ids, job.posts, {REVISION, job.revision + 1, STATE, job.state}, 4)
else
  call('UNLINK', KEYS[1])
end
call('SADD', KEYS[2], job.event_id)
return 1
