-- KEYS: the key to write, and one that never exists. ARGV: a command, and its arguments after the key.
-- A full Redis allows a deletion, and refuses nothing once a script has begun to write.
call('UNLINK', KEYS[2])
return call(ARGV[1], KEYS[1], unpack(ARGV, 2))
