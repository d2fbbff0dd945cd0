WITH {% include "counted.sql" %},
scanned AS (
  SELECT name, scans, returned AS rows_read, oid FROM counted
  WHERE (relpages >= 50 OR live >= 10000) AND scans >= 20 AND returned >= scans * 10000
),
by_index AS (
  WITH stored AS (
    SELECT i.indrelid AS root, 0 AS depth, c.* FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    WHERE i.indrelid IN (SELECT oid FROM scanned)
  ),
  {% include "../../catalog/sql/counters.sql" %}
  SELECT root, sum(scans) AS scans FROM counters GROUP BY root
),
findings (severity, weight, object, evidence, fix) AS (
  SELECT CASE WHEN rows_read >= 1e8 THEN 'warning' ELSE 'info' END, rows_read, name,
    format('Read from end to end %s times, about %s rows each, and more often than by index. An index may be missing.',
      scans, rows_read / scans),
    {% if has_extension("pg_stat_statements") %}
    format('/* the statements that name it */ SELECT query, calls, total_exec_time FROM %s.pg_stat_statements WHERE strpos(query, %L) > 0 ORDER BY 3 DESC LIMIT 5;',
      (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_stat_statements'),
      (SELECT relname FROM pg_class WHERE oid = scanned.oid))
    {% else %}
    '/* to learn which statements do it; it must also be in shared_preload_libraries */ CREATE EXTENSION pg_stat_statements;'
    {% endif %}
  FROM scanned
  WHERE scans > coalesce((SELECT scans FROM by_index WHERE root = scanned.oid), 0)
)
{% include "ranked.sql" %}
