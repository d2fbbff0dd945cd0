name: get_database_activity
description: Show what this database's sessions are running now, oldest first, and who blocks whom. Idle sessions are left out.
toolsets: [admin, cloudberry]
format: json
settings: { jit: "off" }
params:
  offset: { type: integer, default: 0, min: 0 }
sections:
  - title: Activity
    sql: |
      WITH {% include "../catalog/sql/hidden.sql" %}
      SELECT s.pid, s.usename::text AS username, s.application_name AS application, s.client_addr, s.state,
        s.query_start,
        CASE WHEN s.pid = pg_backend_pid() THEN '(this call)' ELSE {% include "sql/shown_query.sql" %} END AS query,
        s.wait_event_type || ': ' || s.wait_event AS waiting_for,
        CASE WHEN s.wait_event_type = 'Lock' THEN pg_blocking_pids(s.pid) END AS blocked_by
      FROM pg_stat_activity s
      WHERE s.datname = current_database() AND s.state <> 'idle'
      ORDER BY s.query_start, s.pid
      OFFSET {{ offset }}
    columns:
      pid: { type: integer }
      username: { type: text, nullable: true }
      application: { type: text, nullable: true }
      client_addr: { type: inet, nullable: true }
      state: { type: text }
      query_start: { type: timestamptz, nullable: true }
      query: { type: text, nullable: true }
      waiting_for: { type: text, nullable: true }
      blocked_by: { type: "integer[]", nullable: true, doc: The sessions whose locks it waits for. }
  - title: Notices
    show: notices
    sql: |
      {% include "sql/unseen_sessions.sql" %}
examples:
  - args: {}
    contains: [(this call)]
