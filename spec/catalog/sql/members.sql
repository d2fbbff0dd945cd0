{#- Recursive CTEs. `members` holds each relation of the CTE `subjects` as `root`, with itself and its
    partitions at every depth; pg_partition_tree would lock them all. OFFSET 0 keeps the look-up on its
    index when the catalog's own statistics are stale. -#}
stored AS (
  SELECT s.oid AS root, s.oid, s.relkind, s.reltuples, s.relpages, 0 AS depth FROM subjects s
  UNION ALL
  SELECT stored.root, c.oid, c.relkind, c.reltuples, c.relpages, stored.depth + 1
  FROM stored, LATERAL (
    SELECT c.* FROM pg_inherits i JOIN pg_class c ON c.oid = i.inhrelid WHERE i.inhparent = stored.oid OFFSET 0
  ) c
  WHERE stored.relkind IN ('p', 'I')
),
{% include "counters.sql" %},
members AS NOT MATERIALIZED (
  SELECT *, CASE WHEN {% include "counts_others.sql" %} THEN NULL
    WHEN reltuples > 0 THEN reltuples::bigint WHEN live > 0 THEN live WHEN reltuples = 0 THEN 0 END AS tuples
  FROM counters
)
