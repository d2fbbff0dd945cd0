WITH {% include "tables.sql" %},
scanned AS (
  SELECT t.name, pg_stat_get_numscans(t.oid) AS scans, pg_stat_get_tuples_returned(t.oid) AS rows_read, t.oid
  FROM tables t WHERE t.relpages >= 50 OR pg_stat_get_live_tuples(t.oid) >= 10000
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
  WHERE scans >= 20 AND rows_read >= scans * 10000
    AND scans > (SELECT coalesce(sum(pg_stat_get_numscans(indexrelid)), 0) FROM pg_index WHERE indrelid = scanned.oid)
)
{% include "ranked.sql" %}
