-- Comes before each script of this folder. All of a script's keys lie in one bucket.
local call = redis.call
local REVISION, STATE = '\255revision', '\255state'
local CHUNK = 4000  -- `unpack` fails near 8,000 items; it is even, to keep each field with its value

-- MessagePack, in parts if it is huge.
local function read_job() return cmsgpack.unpack(ARGV[2] and table.concat(ARGV) or ARGV[1]) end

-- A full Redis allows a deletion, and refuses nothing once a script has begun to write.
local function write_even_if_full(absent_key) call('UNLINK', absent_key) end

-- `fields` begins with `count` fields and values that are to be set with the posts.
local function set_posts(key, ids, posts, fields, count)
  for at = 1, #ids do
    if count == CHUNK then
      call('HSET', key, unpack(fields, 1, count))
      count = 0
    end
    fields[count + 1], fields[count + 2], count = ids[at], posts[at], count + 2
  end
  call('HSET', key, unpack(fields, 1, count))
end

local function event_id_of(key) return key:sub(key:find('}', 1, true) + #'}:event:') end

-- Calls a command on a run of KEYS, a chunk at a time, and hands each reply to `take`.
local function over_keys(command, first, last, take)
  for from = first, last, CHUNK do take(call(command, unpack(KEYS, from, math.min(from + CHUNK - 1, last))), from) end
end

-- For each of KEYS, the string of a lone event (see lone.py), or false.
local function lone_events()
  local found = {}
  over_keys('MGET', 1, #KEYS, function(values, from)
    for index, value in ipairs(values) do found[from + index - 1] = value end
  end)
  return found
end

-- Returns the id of its post, its state and that post.
local function unpack_lone(key, packed)
  local id_size, state_size, id_at = struct.unpack('>I2I4', packed)
  local state_at, post_at = id_at + id_size, id_at + id_size + state_size
  local id = id_size > 0 and packed:sub(id_at, state_at - 1) or event_id_of(key)
  return id, packed:sub(state_at, post_at - 1), packed:sub(post_at)
end

local function is_at_revision(key, revision)
  if revision == 0 then return call('EXISTS', key) == 0 end
  if call('MGET', key)[1] then return revision == 1 end  -- unlike GET, it allows a hash
  return tonumber(call('HGET', key, REVISION)) == revision
end

-- It keeps its time to live.
local function make_hash_if_lone(key)
  local packed = call('MGET', key)[1]
  if not packed then return end
  local ttl_ms, id, state, post = call('PTTL', key), unpack_lone(key, packed)
  call('UNLINK', key)
  call('HSET', key, REVISION, 1, STATE, state, id, post)
  call('PEXPIRE', key, math.max(ttl_ms, 1))
end
