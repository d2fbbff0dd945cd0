-- Each column that passes {is_candidate}, with the first of the {rules} that names it in its table or in a relative.
-- A reveal on a partition does not hold for the parent, which shows the other partitions too.
(WITH RECURSIVE kin(child, parent) AS (
  SELECT i.inhrelid, i.inhparent FROM pg_catalog.pg_inherits i
  UNION
  SELECT k.child, i.inhparent FROM kin k JOIN pg_catalog.pg_inherits i ON i.inhrelid = k.parent),
candidates AS MATERIALIZED (
  SELECT a.attrelid, a.attnum, a.attname, a.atttypid FROM pg_catalog.pg_attribute a
  WHERE a.attrelid >= 16384 AND a.attnum > 0 AND NOT a.attisdropped AND {is_candidate}),
named AS MATERIALIZED (
  SELECT c.oid, r.* FROM {rules} r, pg_catalog.pg_class c
  WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'f', 'v', 'm') AND c.relname ILIKE r.name
    AND (r.schema = '%' OR c.relnamespace IN (SELECT n.oid FROM pg_catalog.pg_namespace n WHERE n.nspname ILIKE r.schema)))
SELECT DISTINCT ON (a.attrelid, a.attnum) a.*, rule.mask
FROM candidates a LEFT JOIN (
  SELECT oid, rank, attribute, mask FROM named
  UNION ALL
  SELECT k.child, rank, attribute, mask FROM named JOIN kin k ON k.parent = named.oid
  UNION ALL
  SELECT k.parent, rank, attribute, mask FROM named JOIN kin k ON k.child = named.oid AND mask <> 'revealed'
) rule ON rule.oid = a.attrelid AND a.attname ILIKE rule.attribute
ORDER BY a.attrelid, a.attnum, rule.rank)
