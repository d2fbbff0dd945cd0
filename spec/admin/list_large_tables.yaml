name: list_large_tables
description: List the tables that take the most disk, counting their indexes and partitions.
toolsets: [admin, cloudberry]
format: json
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true, doc: "Default: every schema." }
  limit: { type: integer, default: 10, min: 1, max: 1000 }
sections:
  - title: Tables
    sql: |
      WITH RECURSIVE {% include "sql/largest_tables.sql" %}, {% include "../catalog/sql/members.sql" %},
      {% include "../catalog/sql/measures.sql" %}
      SELECT n.nspname::text AS schema, c.relname::text AS table, pg_size_pretty(m.total_bytes) AS size,
        m.total_bytes AS size_bytes
      FROM measures m JOIN pg_class c ON c.oid = m.root JOIN pg_namespace n ON n.oid = c.relnamespace
      ORDER BY m.total_bytes DESC NULLS LAST, n.nspname, c.relname
      LIMIT {{ limit }}
    columns:
      schema: { type: text }
      table: { type: text }
      size: { type: text, nullable: true }
      size_bytes: { type: bigint, nullable: true }
  - title: Notices
    show: notices
    sql: |
      WITH {% include "sql/surveyed_tables.sql" %}, {% include "../catalog/sql/locked.sql" %}
      {% include "../catalog/sql/estimated_sizes.sql" %}
examples:
  - args: { limit: 3 }
    row_count: 3
