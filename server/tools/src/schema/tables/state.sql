-- Any change to a row of the catalog gives it a new xmin. While the snapshot is still the one in $1, nothing has
-- been committed, and the sums in $2 hold. Temporary tables come and go all day, and are never shown.
WITH temporary AS MATERIALIZED (SELECT oid, relnamespace FROM pg_class WHERE relpersistence = 't')
SELECT pg_current_snapshot()::text AS snapshot,
  CASE WHEN pg_current_snapshot()::text = $1 THEN $2 ELSE concat_ws(' ',
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_class WHERE relpersistence <> 't'),
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_attribute
     WHERE attnum > 0 AND attrelid NOT IN (SELECT oid FROM temporary)),
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_index WHERE indrelid NOT IN (SELECT oid FROM temporary)),
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_constraint WHERE contype = 'f'),
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_type WHERE typrelid = 0 AND typcategory <> 'A'),
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_namespace WHERE NOT starts_with(nspname, 'pg_')),
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_description WHERE classoid = 'pg_class'::regclass),
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_enum),
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_rewrite),
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_inherits),
    (SELECT (count(*), sum(xmin::text::bigint)) FROM pg_auth_members),
    (SELECT (rolsuper, rolinherit, rolbypassrls) FROM pg_roles WHERE rolname = current_user))
  END AS structure,
  concat(current_user, ' ', current_schemas(false)) AS viewpoint,
  -- Statistics change in place.
  (SELECT concat_ws(' ', sum(reltuples::bigint),
      sum(CASE WHEN reltuples > 0 THEN pg_stat_get_analyze_count(oid) + pg_stat_get_autoanalyze_count(oid)
        ELSE pg_stat_get_live_tuples(oid) END))
   FROM pg_class WHERE relkind IN ('r', 'p', 'm', 'f') AND relpersistence <> 't' AND oid >= 16384) AS statistics,
  current_user::text AS role, current_setting('server_encoding') = 'UTF8' AS is_unicode,
  extract(epoch FROM clock_timestamp())::float8 AS clock,
  -- A queued lock blocks as a held one does.
  ARRAY(SELECT coalesce(pg_partition_root(relation)::oid, relation) FROM pg_locks
    WHERE locktype = 'relation' AND mode = 'AccessExclusiveLock'
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())) AS locked
