-- What may have changed rows of a distributed table that are not in the command's own count.
-- $1 is the target, $2 whether it had rows, $3 whether they may be deleted, $4 the columns that may be updated,
-- $5 the distributed tables that are open for writing, $6 those that this statement opened, $7 the local tables that it changed.
WITH target AS MATERIALIZED (
  SELECT pg_catalog.to_regclass($1)::oid AS oid
  UNION SELECT relid FROM pg_catalog.pg_partition_tree(pg_catalog.to_regclass($1))
)
SELECT 'cascade' FROM pg_catalog.pg_constraint k
WHERE $2 AND k.contype = 'f' AND k.confrelid IN (TABLE target) AND k.confrelid = ANY ($5::oid[])
  AND ($3 AND k.confdeltype IN ('c', 'n', 'd') OR k.confupdtype IN ('c', 'n', 'd') AND EXISTS (
    SELECT FROM pg_catalog.pg_attribute WHERE attrelid = k.confrelid AND attnum = ANY (k.confkey) AND attname = ANY ($4::name[])))
UNION ALL
SELECT 'trigger' FROM pg_catalog.unnest($6::oid[]) opened WHERE NOT EXISTS (SELECT FROM target WHERE oid = opened)
UNION ALL
-- A trigger on a shard fires on its worker. A local one may write where an earlier statement holds the lock already.
SELECT 'trigger' FROM pg_catalog.pg_trigger g
WHERE NOT g.tgisinternal AND g.tgenabled <> 'D' AND g.tgtype & 28 <> 0
  AND ($2 AND g.tgrelid IN (TABLE target) AND g.tgrelid = ANY ($5::oid[]) OR g.tgrelid = ANY ($7::oid[]))
LIMIT 1
