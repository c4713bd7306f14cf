-- Returns the notes as they are stored. If the job says so, it returns none while any alert is unpublished.
local records = {}
if job.after_alerts and call('EXISTS', OUTBOX) == 1 then return records end
for index, name in ipairs(job.names) do records[index] = get(name) end
return records
