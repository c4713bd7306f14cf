-- KEYS: notes. Returns their values.
local values = {}
for from = 1, #KEYS, CHUNK do
  for index, value in ipairs(redis.call('MGET', unpack(KEYS, from, math.min(from + CHUNK - 1, #KEYS)))) do
    values[from + index - 1] = value
  end
end
return values
