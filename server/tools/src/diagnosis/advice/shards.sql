-- The rows in an average shard of each of Citus's tables that are named in $2, since a plan is that of one shard.
WITH shards (oid, rows) AS MATERIALIZED (
  SELECT c.oid, (
    SELECT avg(CASE WHEN success THEN nullif(result, '')::float8 END)
    FROM run_command_on_shards(c.oid, 'SELECT nullif(reltuples, -1) FROM pg_class WHERE oid = %L::regclass'))
  FROM pg_class c WHERE c.relname = ANY ($2::name[]) AND c.oid IN (SELECT logicalrelid FROM pg_dist_partition)
),
