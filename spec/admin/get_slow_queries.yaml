name: get_slow_queries
description: List this database's statements with the highest mean time, in milliseconds. Needs pg_stat_statements.
toolsets: [admin, cloudberry]
format: json
requires: [pg_stat_statements]
settings: { jit: "off" }
params:
  limit: { type: integer, default: 10, min: 1, max: 1000 }
sections:
  - title: Statements
    sql: |
      WITH {% include "../catalog/sql/hidden.sql" %}
      SELECT {% include "sql/shown_query.sql" %} AS query, s.calls,
        round(s.total_exec_time::numeric, 3)::float8 AS total_time,
        round(s.mean_exec_time::numeric, 3)::float8 AS mean_time, s.rows
      FROM (
        SELECT * FROM {{ extension_schema("pg_stat_statements") }}.pg_stat_statements
        WHERE {% include "sql/is_workload.sql" %} AND queryid IS NOT NULL
        ORDER BY mean_exec_time DESC
        LIMIT {{ limit }}
      ) s
      ORDER BY s.mean_exec_time DESC
    columns:
      query: { type: text, nullable: true }
      calls: { type: bigint }
      total_time: { type: double precision, doc: Milliseconds. }
      mean_time: { type: double precision, doc: Milliseconds. }
      rows: { type: bigint }
  - title: Notices
    show: notices
    sql: |
      SELECT format('Left out: %s statement(s) of other roles. To show them, a person can run: GRANT pg_read_all_stats TO %I',
        count(*), current_user)
      FROM {{ extension_schema("pg_stat_statements") }}.pg_stat_statements(false)
      WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND queryid IS NULL
      HAVING count(*) > 0
examples:
  - args: { limit: 5 }
    error: extension_missing
