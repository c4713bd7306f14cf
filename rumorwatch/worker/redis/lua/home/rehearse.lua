-- KEYS: a scratch key. Runs each command that the other scripts use, and leaves nothing.
-- Returns the first that fails, with its error.
local key = KEYS[1]
call('UNLINK', key)
for _, command in ipairs({
  {'HSET', 'f', 'v'}, {'PEXPIRE', 60000}, {'PTTL'}, {'HGET', 'f'}, {'HMGET', 'f'}, {'HGETALL'}, {'HSCAN', 0},
  {'HSETNX', 'f', 'v'}, {'HLEN'}, {'HEXISTS', 'f'}, {'RENAME', key}, {'HDEL', 'f'},
  {'SADD', 'm'}, {'SSCAN', 0}, {'SRANDMEMBER'}, {'SREM', 'm'},
  {'ZADD', 0, 'm'}, {'ZCARD'}, {'ZSCORE', 'm'}, {'ZRANGE', 0, 0}, {'ZRANGEBYSCORE', 0, 0},
  {'ZRANGEBYLEX', '-', '+'}, {'ZREM', 'm'},
  {'SET', 'v'}, {'GET'}, {'MGET'}, {'EXISTS'}, {'SETBIT', 0, 1}, {'GETBIT', 0}, {'UNLINK'},
}) do
  local reply = redis.pcall(command[1], key, unpack(command, 2))
  if type(reply) == 'table' and reply.err then
    call('UNLINK', key)
    return {command[1], reply.err}
  end
end
return {}
