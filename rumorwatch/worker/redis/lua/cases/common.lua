-- Comes before each script of this folder.
-- KEYS: those named below. ARGV: the generation expected, the epoch in microseconds, then the job in MessagePack.
local call = redis.call
local META, NOTES, NAMES, EXPIRIES, CHANGES, UNJOURNALED, OUTBOX, SWEEPS, NOTHING = unpack(KEYS)
if call('HGET', META, 'generation') ~= ARGV[1] then return 'behind' end
local job = cmsgpack.unpack(table.concat(ARGV, '', 3))

-- A note is stored as it is journaled: version, expiry in epoch ms or 0, 1 if indexed, then the value.
local HEAD, HEAD_BYTES = '>ddB', 17
-- A deleted note leaves a head alone, so that an older record cannot bring it back.
local DELETED_MS = 86400000

local now_us = tonumber(ARGV[2])
local now_ms = math.floor(now_us / 1000)
local clock = tonumber(call('HGET', META, 'clock') or 0)

local function digits(number) return string.format('%.0f', number) end

-- Versions follow the time, so that those given after a loss of data are still the higher.
local function tick()
  clock = math.max(clock + 1, now_us)
  return clock
end

local function version_of(packed) return packed and (struct.unpack(HEAD, packed)) or 0 end

local function save_clock() call('HSET', META, 'clock', digits(clock)) end

-- A full Redis allows a deletion, and refuses nothing once a script has begun to write.
local function write_even_if_full() call('UNLINK', NOTHING) end

local function get(name) return call('HGET', NOTES, name) end

local function put(name, packed)
  local _, expiry_ms, indexed = struct.unpack(HEAD, packed)
  call('HSET', NOTES, name, packed)
  if expiry_ms > 0 then
    call('ZADD', EXPIRIES, digits(expiry_ms), name)
  else
    call('ZREM', EXPIRIES, name)
  end
  if #packed > HEAD_BYTES then call('ZADD', NAMES, 0, name) else call('ZREM', NAMES, name) end
  if indexed == 1 or call('ZSCORE', CHANGES, name) then call('ZADD', CHANGES, digits(tick()), name) end
end

local function delete(name) put(name, struct.pack(HEAD, tick(), now_ms + DELETED_MS, 0)) end
