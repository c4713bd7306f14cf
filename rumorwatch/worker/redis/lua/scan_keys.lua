-- KEYS: any key of the namespace, which takes the script to the right node of a cluster.
-- ARGV: cursor, pattern, count.
return redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', ARGV[3])
