-- Returns the notes as they are stored.
local records = {}
for index = 1, #KEYS - NOTES_FROM do records[index] = call('GET', KEYS[NOTES_FROM + index]) end
return records
