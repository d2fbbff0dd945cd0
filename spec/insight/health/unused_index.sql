WITH RECURSIVE {% include "indexes.sql" %},
subjects AS MATERIALIZED (
  SELECT i.indexrelid AS oid, i.relkind, i.reltuples, i.relpages FROM indexes i
  WHERE i.indisvalid AND NOT (i.indisunique OR i.indisexclusion OR i.indisclustered OR i.relispartition)
    AND NOT pg_is_in_recovery() AND current_setting('track_counts')::boolean
    -- The index of a foreign key earns its place on the day that a parent row is deleted.
    AND NOT EXISTS (
      SELECT FROM pg_constraint k
      WHERE k.conrelid = i.indrelid AND k.contype = 'f' AND k.conkey <@ i.keys[:cardinality(k.conkey)] OFFSET 0)
),
{% include "../../catalog/sql/members.sql" %},
unused AS (
  SELECT root, sum(greatest(relpages, 0)) * current_setting('block_size')::bigint AS bytes,
    {% if server.cloudberry %}true{% else %}bool_or(is_sharded){% endif %} AS is_remote
  FROM members GROUP BY root HAVING sum(scans) = 0
),
-- PostgreSQL does not record when an index was made. But it is older than any upkeep of a table that was
-- made after it, and than a vacuum that froze what was written after it.
upkeep AS MATERIALIZED (
  SELECT c.oid, CASE WHEN c.relfrozenxid <> '0' AND vacuumed < now() - interval '7 days' THEN age(c.relfrozenxid) END AS frozen_age
  FROM pg_class c,
    LATERAL (SELECT greatest(pg_stat_get_last_vacuum_time(c.oid), pg_stat_get_last_autovacuum_time(c.oid)) AS vacuumed) _
  WHERE c.relkind IN ('r', 'm', 't') AND EXISTS (SELECT FROM unused WHERE bytes >= 2 ^ 17)
    AND least(pg_stat_get_last_vacuum_time(c.oid), pg_stat_get_last_autovacuum_time(c.oid),
      pg_stat_get_last_analyze_time(c.oid), pg_stat_get_last_autoanalyze_time(c.oid)) < now() - interval '7 days'
),
findings (severity, weight, object, evidence, fix) AS (
  SELECT CASE WHEN is_old AND u.bytes >= 100 * 2 ^ 20 THEN 'warning' ELSE 'info' END, u.bytes, i.name,
    format('Unused: %s, and no scan on this server since %s. %s', pg_size_pretty(u.bytes),
      coalesce((SELECT stats_reset::date::text FROM pg_stat_database WHERE datname = current_database()), 'statistics began'),
      CASE WHEN is_old THEN 'It is over a week old. Standbys count their own scans.'
        ELSE 'It may be new, so keep it for now: nothing shows that it has been watched for a week.' END),
    CASE WHEN is_old THEN i.drop
      WHEN NOT u.is_remote THEN format('/* look again in a week */ SELECT pg_stat_get_numscans(%L::regclass);', i.name) END
  FROM unused u, LATERAL (SELECT * FROM indexes WHERE indexrelid = u.root OFFSET 0) i,
    LATERAL (SELECT (i.indexrelid < (SELECT max(oid) FROM upkeep)
      OR (SELECT age(xmin) FROM pg_index WHERE indexrelid = u.root) > (SELECT min(frozen_age) FROM upkeep)) IS TRUE AS is_old) _
  WHERE u.bytes >= 2 ^ 17
)
{% include "ranked.sql" %}
