-- KEYS: events. ARGV: the size of a page, then a cursor for each event.
-- Returns, for each event, its next cursor and a page of its fields.
local pages = {}
for index, key in ipairs(KEYS) do
  pages[index] = call('HSCAN', key, ARGV[index + 1], 'COUNT', ARGV[1])
end
return pages
