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
