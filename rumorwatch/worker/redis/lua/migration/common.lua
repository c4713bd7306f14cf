-- Comes before each script of this folder.
local call = redis.call
local REVISION, STATE = '\255revision', '\255state'
local job = cmsgpack.unpack(table.concat(ARGV))
