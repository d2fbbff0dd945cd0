name: table_stats
description: A table's estimated rows, sizes, dead tuples and last vacuum and analyze, without a scan. Use it before a costly query.
toolsets: [default]
shows: [statistics]
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true }
  table: { type: table, of: schema, kinds: [table, materialized_view] }
sections:
  - title: Statistics
    sql: |
      WITH RECURSIVE {% include "sql/table_members.sql" %}, {% include "sql/measures.sql" %},
      {% include "sql/upkeep.sql" %}
      SELECT approx_rows, total_bytes, table_bytes, index_bytes, pages, live_tuples, dead_tuples,
        last_vacuum, last_autovacuum, last_analyze, last_autoanalyze
      FROM measures, upkeep
    columns:
      approx_rows: { type: bigint, nullable: true, doc: An estimate from statistics. Every figure includes partitions. }
      total_bytes: { type: bigint, nullable: true }
      table_bytes: { type: bigint, nullable: true, doc: With out-of-line values. }
      index_bytes: { type: bigint, nullable: true }
      pages: { type: bigint, nullable: true, doc: As of the last VACUUM or ANALYZE. }
      live_tuples: { type: bigint, nullable: true }
      dead_tuples: { type: bigint, nullable: true }
      last_vacuum: { type: timestamptz, nullable: true }
      last_autovacuum: { type: timestamptz, nullable: true }
      last_analyze: { type: timestamptz, nullable: true }
      last_autoanalyze: { type: timestamptz, nullable: true }
  - title: Notices
    show: notices
    sql: |
      WITH subjects AS (SELECT {{ table.oid }} AS oid), {% include "sql/locked.sql" %}
      ({% include "sql/estimated_sizes.sql" %})
      UNION ALL ({% include "sql/filtered_rows.sql" %})
render: |
  - approximate rows: {{ row.approx_rows }}
  - total bytes: {{ row.total_bytes }}
  - table bytes: {{ row.table_bytes }}
  - index bytes: {{ row.index_bytes }}
  - pages: {{ row.pages }}
  - live tuples: {{ row.live_tuples }}
  - dead tuples: {{ row.dead_tuples }}
  - last vacuum: {{ row.last_vacuum }}
  - last autovacuum: {{ row.last_autovacuum }}
  - last analyze: {{ row.last_analyze }}
  - last autoanalyze: {{ row.last_autoanalyze }}
examples:
  - args: { table: orders }
    row_count: 1
    contains: ["approximate rows: 240"]
