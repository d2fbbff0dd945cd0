name: get_index_usage
description: >-
  Show how often each index has been scanned since statistics were reset, most used first. A partitioned index
  sums its partitions.
toolsets: [admin, cloudberry]
format: json
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true, doc: "Default: every schema." }
  table: { type: table, of: schema, optional: true, kinds: [table, materialized_view], doc: "Default: every table." }
  offset: { type: integer, default: 0, min: 0 }
sections:
  - title: Indexes
    sql: |
      WITH RECURSIVE subjects AS (
        SELECT c.* FROM pg_class c
        {% if table %}JOIN pg_index i ON i.indexrelid = c.oid WHERE i.indrelid = {{ table.oid }}
        {% else %}JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE {% include "../catalog/sql/is_surveyed_schema.sql" %} AND c.relkind IN ('i', 'I') AND NOT c.relispartition
        {% endif %}
      ),
      {% include "../catalog/sql/members.sql" %},
      usage AS (
        SELECT root, sum(scans)::bigint AS scans, sum(returned)::bigint AS tup_read, sum(fetched)::bigint AS tup_fetch
        FROM members GROUP BY root
      )
      SELECT n.nspname::text AS schema, c.relname::text AS table, x.relname::text AS index, scans, tup_read, tup_fetch
      FROM usage JOIN pg_class x ON x.oid = usage.root JOIN pg_index i ON i.indexrelid = x.oid
      JOIN pg_class c ON c.oid = i.indrelid JOIN pg_namespace n ON n.oid = c.relnamespace
      ORDER BY scans DESC NULLS LAST, n.nspname, c.relname, x.relname
      OFFSET {{ offset }}
    columns:
      schema: { type: text }
      table: { type: text }
      index: { type: text }
      scans: { type: bigint, nullable: true }
      tup_read: { type: bigint, nullable: true, doc: Index entries returned. }
      tup_fetch: { type: bigint, nullable: true, doc: Table rows fetched by plain index scans. }
  - title: Notices
    show: notices
    sql: '{% if has_extension("citus") %}{% include "../catalog/sql/silent_nodes.sql" %}{% endif %}'
examples:
  - args: { table: order_items }
    row_count: 1
    contains: [order_items_pkey]
