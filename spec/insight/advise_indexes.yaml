name: advise_indexes
description: Suggest indexes for a SELECT, or for the costliest statements in pg_stat_statements. With HypoPG each is costed before and after; without it, marked unverified. Runs and creates nothing.
toolsets: [admin]
hook: true
settings: { jit: "off", lock_timeout: "1s" }
params:
  sql: { type: string, optional: true, doc: "May hold $1, $2… Default: the recorded workload." }
sections:
  - title: Workload
    sql: |
      {% if has_extension("pg_stat_statements") %}
      WITH {% include "sql/workload.sql" %}
      SELECT query, total_ms FROM workload ORDER BY total_ms DESC LIMIT 50
      {% endif %}
    columns: { query: text, total_ms: double precision }
  - title: Notices
    sql: |
      SELECT format('Role %I sees only its own statements. A person can show it all with GRANT pg_read_all_stats.', current_user) AS notice
      WHERE NOT pg_has_role('pg_read_all_stats', 'USAGE')
      UNION ALL
      SELECT 'The recorded statements are hidden, since callers differ on this connection. Pass `sql`.'
      WHERE current_setting('pgwright.callers_differ', true) = 'on' /* pgwright */
    columns: { notice: text }
examples:
  - doc: A look-up by primary key needs nothing more.
    args: { sql: SELECT * FROM orders WHERE id = $1 }
    row_count: 0
  - args: { sql: DELETE FROM orders }
    error: sql_rejected_by_policy
