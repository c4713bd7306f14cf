-- KEYS: a bucket's offsets, then keys of that bucket. For each the job has a life in ms, then a string or fields.
-- The offsets come last of all, so with those the bucket is in use, and a slow migration must not touch it.
if call('EXISTS', KEYS[1]) == 1 then return 0 end
for index, item in ipairs(job) do
  local key, value = KEYS[1 + index], item[2]
  if type(value) == 'string' then
    call('SET', key, value)
  else
    for at = 1, #value, 2 do call('HSET', key, value[at], value[at + 1]) end
  end
  if item[1] then call('PEXPIRE', key, item[1]) end
end
return 1
