-- KEYS: events. ARGV: the size of a page, then a cursor for each event.
-- Returns, for each event, its next cursor and a page of its fields.
local pages = lone_events()
for index, key in ipairs(KEYS) do
  if pages[index] then
    local id, _, post = unpack_lone(key, pages[index])
    pages[index] = {'0', {id, post}}
  else
    pages[index] = call('HSCAN', key, ARGV[index + 1], 'COUNT', ARGV[1])
  end
end
return pages
