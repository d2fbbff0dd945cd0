name: get_vacuum_info
description: >-
  Show when tables were last vacuumed and analyzed, most dead tuples first. Tuple counts are estimates, and a
  partitioned table sums its partitions.
toolsets: [admin, cloudberry]
format: json
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true, doc: "Default: every schema." }
  table: { type: table, of: schema, optional: true, kinds: [table, materialized_view], doc: "Default: every table." }
  offset: { type: integer, default: 0, min: 0 }
sections:
  - title: Tables
    sql: |
      WITH RECURSIVE {% include "sql/chosen_tables.sql" %}, {% include "../catalog/sql/members.sql" %},
      {% include "../catalog/sql/upkeep.sql" %}
      SELECT n.nspname::text AS schema, c.relname::text AS table, last_vacuum, last_autovacuum, dead_tuples, live_tuples,
        vacuum_count, autovacuum_count, last_analyze, last_autoanalyze
      FROM upkeep JOIN pg_class c ON c.oid = upkeep.root JOIN pg_namespace n ON n.oid = c.relnamespace
      ORDER BY dead_tuples DESC NULLS LAST, n.nspname, c.relname
      OFFSET {{ offset }}
    columns:
      schema: { type: text }
      table: { type: text }
      last_vacuum: { type: timestamptz, nullable: true }
      last_autovacuum: { type: timestamptz, nullable: true }
      dead_tuples: { type: bigint, nullable: true }
      live_tuples: { type: bigint, nullable: true }
      vacuum_count: { type: bigint, nullable: true }
      autovacuum_count: { type: bigint, nullable: true }
      last_analyze: { type: timestamptz, nullable: true }
      last_autoanalyze: { type: timestamptz, nullable: true }
  - title: Notices
    show: notices
    sql: '{% if has_extension("citus") %}{% include "../catalog/sql/silent_nodes.sql" %}{% endif %}'
examples:
  - args: {}
    row_count: 7
  - args: { table: orders }
    row_count: 1
