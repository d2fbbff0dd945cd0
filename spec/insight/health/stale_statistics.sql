WITH {% include "counted.sql" %}, {% include "../../catalog/sql/locked.sql" %},
changed AS MATERIALIZED (
  SELECT oid, name, relpages, reltuples, changes, dead, is_sharded,
    greatest(last_analyze, last_autoanalyze) AS analyzed, greatest(last_vacuum, last_autovacuum) AS vacuumed
  -- Autovacuum analyzes at a tenth by default.
  FROM counted WHERE changes >= 1000 AND changes > reltuples / 5
),
findings (severity, weight, object, evidence, fix) AS (
  SELECT CASE WHEN changes >= 10000 THEN 'warning' ELSE 'info' END, changes, name,
    format('Stale statistics: %s rows changed %s.', changes, coalesce(
      'since the ANALYZE of ' || date_trunc('second', analyzed) || ', which counted about ' || reltuples::bigint,
      'and it was never analyzed')),
    format('ANALYZE %s;', name)
  FROM changed
  -- A session reports its changes late, so a load that ends with ANALYZE can be counted after it.
  -- Such a table is still as ANALYZE saw it.
  WHERE CASE WHEN analyzed IS NULL OR vacuumed > analyzed OR dead > 0 OR oid IN (SELECT oid FROM locked)
    THEN true WHEN is_sharded THEN changes > reltuples * 1.1 ELSE pg_relation_size(oid) <> relpages * current_setting('block_size')::bigint END
)
{% include "ranked.sql" %}
