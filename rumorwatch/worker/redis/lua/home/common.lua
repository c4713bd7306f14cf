-- Comes before each script of this folder. Their keys lie in the namespace's home slot.
local call = redis.call
