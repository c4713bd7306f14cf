-- The job has the name and the head of each note that the journal has taken, with '' for a tombstone.
-- Returns those that have changed since: an older record may have landed after the newer.
write_even_if_full()
local changed = {}
for _, note in ipairs(job) do
  if (get(note[1]) or ''):sub(1, HEAD_BYTES) == note[2] then
    call('SREM', UNJOURNALED, note[1])
  else
    call('SADD', UNJOURNALED, note[1])
    changed[#changed + 1] = note[1]
  end
end
return changed
