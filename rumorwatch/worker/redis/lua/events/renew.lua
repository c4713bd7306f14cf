-- KEYS: notes. ARGV: their life in ms.
for _, key in ipairs(KEYS) do call('PEXPIRE', key, ARGV[1]) end
return 1
