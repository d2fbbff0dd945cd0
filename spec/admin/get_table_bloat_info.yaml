name: get_table_bloat_info
description: >-
  Estimate which tables waste the most space on dead rows and half-empty pages, from statistics and without a
  scan. bloat_ratio runs from 0 to 1.
toolsets: [admin, cloudberry]
format: json
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true, doc: "Default: every schema." }
  limit: { type: integer, default: 20, min: 1, max: 1000 }
sections:
  - title: Tables
    sql: |
      WITH RECURSIVE subjects AS (
        WITH {% include "sql/bloat.sql" %}
        SELECT * FROM bloat ORDER BY ratio * heap_bytes DESC, heap_bytes DESC, relname LIMIT {{ limit }}
      ),
      {% include "../catalog/sql/members.sql" %}, {% include "../catalog/sql/measures.sql" %}
      SELECT s.nspname::text AS schema, s.relname::text AS table, pg_size_pretty(m.total_bytes) AS total_size,
        round(s.ratio::numeric, 2)::float8 AS bloat_ratio, (s.ratio * s.heap_bytes)::bigint AS estimated_wasted_bytes,
        s.dead_tuples
      FROM subjects s JOIN measures m ON m.root = s.oid
      ORDER BY estimated_wasted_bytes DESC, s.heap_bytes DESC, s.relname
    columns:
      schema: { type: text }
      table: { type: text, doc: "Partitions are listed singly, as they are vacuumed." }
      total_size: { type: text, nullable: true }
      bloat_ratio: { type: double precision, doc: The estimated share of the table that a rewrite would free. }
      estimated_wasted_bytes: { type: bigint }
      dead_tuples: { type: bigint }
  - title: Notices
    show: notices
    sql: |
      SELECT 'Bloat is estimated from statistics, and is only as fresh as the last ANALYZE.'
      UNION ALL
      SELECT format('Role %I may not read the statistics of %s table(s), so only their dead rows count.',
        current_user, count(*))
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE {% include "../catalog/sql/is_surveyed_schema.sql" %} AND c.relkind IN ('r', 'm')
        AND (NOT has_table_privilege(c.oid, 'SELECT') OR row_security_active(c.oid))
      HAVING count(*) > 0
      {% if has_extension("citus") %}
      UNION ALL
      SELECT 'Of the tables that Citus keeps in shards, only the dead rows count.' FROM pg_dist_partition HAVING count(*) > 0
      UNION ALL {% include "../catalog/sql/silent_nodes.sql" %}
      {% endif %}
examples:
  - args: { limit: 3 }
    row_count: 3
    contains: [bloat_ratio, estimated]
