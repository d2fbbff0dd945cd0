# The hook runs the sections apart, so that one that fails spoils no other, and plans the slow statements.
name: health_report
description: "What is wrong, worst first, with the SQL to fix it: slow statements, indexes, locks, vacuum, sequences, connections, replication."
toolsets: [default, admin]
hook: true
settings: { jit: "off", lock_timeout: "250ms" }
params:
  limit: { type: integer, default: 10, min: 1, max: 1000, doc: Findings per check. }
sections:
  - title: vitals
    show: facts
    sql: |
      WITH {% include "health/clients.sql" %}
      SELECT trunc(100.0 * blks_hit / nullif(blks_hit + blks_read, 0), 1)::float8 AS cache_hit_percent,
        (SELECT count(*) FROM clients) AS connections, current_setting('max_connections')::int AS max_connections,
        (SELECT age(datfrozenxid) FROM pg_database WHERE oid = datid) AS oldest_xid_age,
        pg_is_in_recovery() AS standby
      FROM pg_stat_database WHERE datname = current_database()
    columns:
      cache_hit_percent: { type: double precision, nullable: true }
      connections: bigint
      max_connections: integer
      oldest_xid_age: integer
      standby: boolean
  - title: blocking_lock
    sql: '{% include "health/blocking_lock.sql" %}'
    columns: &finding
      severity: { type: text, doc: "critical, warning or info; or unchecked, for what the check could not see." }
      object: { type: text, nullable: true }
      evidence: text
      fix: { type: text, nullable: true }
      total: { type: bigint, doc: "The check's findings, before `limit`." }
  - { title: wraparound, sql: '{% include "health/wraparound.sql" %}', columns: *finding }
  - { title: sequence_near_end, sql: '{% include "health/sequence_near_end.sql" %}', columns: *finding }
  - { title: connections, sql: '{% include "health/connections.sql" %}', columns: *finding }
  - { title: replication_slot, sql: '{% include "health/replication_slot.sql" %}', columns: *finding }
  - { title: replication_lag, sql: '{% include "health/replication_lag.sql" %}', columns: *finding }
  - { title: long_transaction, sql: '{% include "health/long_transaction.sql" %}', columns: *finding }
  - title: slow_statement
    sql: |
      {% if has_extension("pg_stat_statements") %}
      WITH {% include "sql/workload.sql" %},
      {% include "../catalog/sql/hidden.sql" %}
      SELECT s.query, {% include "../admin/sql/shown_query.sql" %} AS shown, s.total_ms, s.calls
      FROM (SELECT * FROM workload WHERE total_ms >= 20 AND total_ms >= calls / 2 ORDER BY total_ms DESC LIMIT 20) s
      UNION ALL
      SELECT NULL, format('Role %I sees only its own statements. A person can show it all with GRANT pg_read_all_stats.', current_user), 0, 0
      WHERE NOT pg_has_role('pg_read_all_stats', 'USAGE')
      ORDER BY 3 DESC
      {% endif %}
    columns:
      query: { type: text, nullable: true, doc: Null in a row that says what the check could not see. }
      shown: text
      total_ms: double precision
      calls: bigint
  - { title: sequential_scans, sql: '{% include "health/sequential_scans.sql" %}', columns: *finding }
  - { title: invalid_index, sql: '{% include "health/invalid_index.sql" %}', columns: *finding }
  - { title: invalid_constraint, sql: '{% include "health/invalid_constraint.sql" %}', columns: *finding }
  - { title: vacuum, sql: '{% include "health/vacuum.sql" %}', columns: *finding }
  - { title: stale_statistics, sql: '{% include "health/stale_statistics.sql" %}', columns: *finding }
  - { title: unindexed_foreign_key, sql: '{% include "health/unindexed_foreign_key.sql" %}', columns: *finding }
  - { title: duplicate_index, sql: '{% include "health/duplicate_index.sql" %}', columns: *finding }
  - { title: bloated_index, sql: '{% include "health/bloated_index.sql" %}', columns: *finding }
  - { title: unused_index, sql: '{% include "health/unused_index.sql" %}', columns: *finding }
  - { title: cache_hit_rate, sql: '{% include "health/cache_hit_rate.sql" %}', columns: *finding }
examples:
  - args: {}
    contains: [unindexed_foreign_key, "CREATE INDEX CONCURRENTLY ON public.order_items (product_id);"]
