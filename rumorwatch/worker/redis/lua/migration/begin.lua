-- KEYS: the format, the release's set of erasures, where to keep that, and a key that never exists.
if call('GET', KEYS[1]) ~= job.from then return 0 end
call('UNLINK', KEYS[4])  -- a full Redis allows this, and then the rest
if call('EXISTS', KEYS[2]) == 1 then call('RENAME', KEYS[2], KEYS[3]) end
-- Each write of the release first counts that set. A string there stops any such worker that still runs.
call('SET', KEYS[2], 'see ledger')
call('SET', KEYS[1], job.to)
return 1
