-- Stores one bucket's part of a batch, as `writing.py` lays it out, or nothing.
-- KEYS: those named below, then notes, events, the staged copies of huge events, and new lone events.
local OFFSETS, OUTBOX, SWEEPS, UNSETTLED, RENEWALS, ROOTED = unpack(KEYS, 1, 6)
local batch = read_job()
local notes_from, events_from = 6, 6 + #batch.notes
local staged_from = events_from + #batch.events
local lone_from = staged_from + #batch.staged

-- Every check comes before the first write, since Redis does not roll a script back.
for _, advance in ipairs(batch.advances) do
  if (call('HGET', OFFSETS, advance[1]) or '') ~= advance[2] then return 'offset' end
end
if batch.erasures and tonumber(call('HGET', SWEEPS, 'begun') or 0) > batch.erasures then return 'ledger' end
for index, note in ipairs(batch.notes) do
  if (call('GET', KEYS[notes_from + index]) or '') ~= note[1] then return 'note' end
end
for index, event in ipairs(batch.events) do
  if not is_at_revision(KEYS[events_from + index], event[1]) then return 'event' end
end
local existing = 0
over_keys('EXISTS', lone_from + 1, #KEYS, function(count) existing = existing + count end)
if existing > 0 then return 'event' end
for index, staged in ipairs(batch.staged) do
  if call('HLEN', KEYS[staged_from + index]) ~= staged[2] then return 'staged event' end
end

-- The notes of an event's posts are renewed at its first write in each period. Events' periods are staggered.
local function enters_period(key)
  local quiet_ms = batch.ttl_ms - call('PTTL', key)
  local into_period_ms = (batch.now_ms + tonumber(redis.sha1hex(key):sub(1, 10), 16)) % batch.period_ms
  return into_period_ms <= quiet_ms + 50  -- the last batch took a moment to get here
end
local renewals = {}
for index, event in ipairs(batch.period_ms and batch.events or {}) do
  local key = KEYS[events_from + index]
  if event[1] > 0 and event[2] ~= '' and enters_period(key) then renewals[#renewals + 1] = key end
end

-- A full Redis refuses a script's first write, and none after it.
for _, advance in ipairs(batch.advances) do call('HSET', OFFSETS, advance[1], advance[3]) end
if batch.outputs then call('HSET', OUTBOX, batch.name, batch.outputs) end
for index, note in ipairs(batch.notes) do call('SET', KEYS[notes_from + index], note[2], 'PX', batch.note_ms) end
for index, staged in ipairs(batch.staged) do
  local key = KEYS[events_from + staged[1]]
  call('UNLINK', key)  -- RENAME would free it while Redis waits
  call('RENAME', KEYS[staged_from + index], key)
end
local fields = {}
for index, event in ipairs(batch.events) do
  local key = KEYS[events_from + index]
  if event[2] == '' then
    call('UNLINK', key)
  else
    if event[1] == 1 then make_hash_if_lone(key) end
    fields[1], fields[2], fields[3], fields[4] = REVISION, event[1] + 1, STATE, event[2]
    set_posts(key, event[3], event[4], fields, 4)
    call('PEXPIRE', key, batch.ttl_ms)
  end
end
for index, packed in ipairs(batch.lone) do call('SET', KEYS[lone_from + index], packed, 'PX', batch.ttl_ms) end
for _, bit in ipairs(batch.root_bits) do call('SETBIT', ROOTED, bit, 1) end
for _, key in ipairs(renewals) do call('SADD', RENEWALS, event_id_of(key)) end
for _, event_id in ipairs(batch.settled) do call('SREM', UNSETTLED, event_id) end
return 'ok'
