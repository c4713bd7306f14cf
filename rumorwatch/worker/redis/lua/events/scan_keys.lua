-- KEYS: any key of a bucket, which takes the script to the right node of a cluster.
-- ARGV: cursor, pattern, count.
return call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', ARGV[3])
