-- KEYS: a hash, and a key that never exists. ARGV: fields, each before a number that it must be at least.
write_even_if_full(KEYS[2])
for at = 1, #ARGV, 2 do
  if tonumber(call('HGET', KEYS[1], ARGV[at]) or -1) < tonumber(ARGV[at + 1]) then
    call('HSET', KEYS[1], ARGV[at], ARGV[at + 1])
  end
end
return 1
