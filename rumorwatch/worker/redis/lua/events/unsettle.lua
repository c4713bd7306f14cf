-- KEYS: the unsettled events, and a key that never exists. ARGV: events' ids.
write_even_if_full(KEYS[2])
for _, event_id in ipairs(ARGV) do call('SADD', KEYS[1], event_id) end
return 1
