-- KEYS: a scratch key. Runs each command that the other scripts use, and leaves nothing.
-- Returns the first that fails, with its error.
local key = KEYS[1]
redis.call('UNLINK', key)
for _, command in ipairs({
  {'HSET', 'f', 'v'}, {'PEXPIRE', 60000}, {'PTTL'}, {'HGET', 'f'}, {'HMGET', 'f'}, {'HGETALL'}, {'HSCAN', 0},
  {'HDEL', 'f'}, {'SADD', 'm'}, {'SCARD'}, {'SSCAN', 0}, {'SRANDMEMBER'}, {'SREM', 'm'},
  {'SET', 'v'}, {'GET'}, {'MGET'}, {'UNLINK'},
}) do
  local reply = redis.pcall(command[1], key, unpack(command, 2))
  if type(reply) == 'table' and reply.err then
    redis.call('UNLINK', key)
    return {command[1], reply.err}
  end
end
return {}
