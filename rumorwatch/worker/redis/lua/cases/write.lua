-- Stores notes and their output, or nothing. A note is {name, expected, value, life in ms or 0, indexed}.
if job.erasures and tonumber(call('HGET', SWEEPS, 'begun') or 0) > job.erasures then return 'ledger' end
for _, note in ipairs(job.notes) do
  if (get(note[1]) or ''):sub(HEAD_BYTES + 1) ~= note[2] then return 'note' end
end

if job.even_if_full then write_even_if_full() end
save_clock()  -- a full Redis refuses this, and so all of it
if job.outputs then call('HSET', OUTBOX, job.name, job.outputs) end
for _, note in ipairs(job.notes) do
  local name, value, life_ms = note[1], note[3], note[4]
  if value ~= '' then
    put(name, struct.pack(HEAD, tick(), life_ms > 0 and now_ms + life_ms or 0, note[5]) .. value)
  elseif note[2] ~= '' then
    delete(name)
  end
  call('SADD', UNJOURNALED, name)
end
save_clock()
return 'ok'
