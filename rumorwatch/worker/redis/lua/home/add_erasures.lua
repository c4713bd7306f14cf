-- KEYS: the ledger, and a key that never exists. ARGV: erasures. Each is ranked by when it was first added.
call('UNLINK', KEYS[2])  -- a full Redis allows this, and then the rest
for _, erasure in ipairs(ARGV) do call('ZADD', KEYS[1], 'NX', call('ZCARD', KEYS[1]), erasure) end
return 1
