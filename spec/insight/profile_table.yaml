name: profile_table
description: "What a table's columns hold: common values with shares, ranges, nulls, JSON keys. Use it before filtering."
instructions: The short path is schema_map with a `question`, profile_table if you must know what a column holds (or find_value for how a name is spelt), and then run_query.
toolsets: [default]
hook: true
settings: { jit: "off" }
params:
  table: table
  columns: { type: list, items: { type: string, max_length: 200 }, optional: true }
sections:
  - title: Table
    sql: |
      WITH RECURSIVE {% include "../catalog/sql/table_members.sql" %},
      {% include "../catalog/sql/locked.sql" %}
      SELECT n.nspname::text AS schema, c.relname::text AS name, current_user::text AS role, row_security, is_locked,
        CASE WHEN NOT row_security THEN (SELECT {% include "../catalog/sql/row_estimate.sql" %} FROM members) END AS approx_rows,
        -- Under row security, a share of the pages would tell how many there are.
        CASE WHEN row_security OR is_locked OR c.relkind NOT IN ('r', 'm', 'p') THEN NULL
          -- Only a heap can be sampled. Its method is number 2.
          WHEN EXISTS (SELECT FROM members m JOIN pg_class x USING (oid) WHERE x.relam NOT IN (0, 2)) THEN NULL
          WHEN EXISTS (SELECT FROM members WHERE is_sharded) THEN (
            SELECT sum(sharded_table_bytes) / current_setting('block_size')::int FROM members)
          WHEN c.relkind = 'p' THEN (SELECT sum(greatest(relpages, 0)) FROM members)
          ELSE pg_relation_size(c.oid) / current_setting('block_size')::int END::bigint AS pages,
        pg_stat_get_mod_since_analyze(c.oid) > 50 + c.reltuples / 2
          AND pg_stat_get_live_tuples(c.oid) NOT BETWEEN c.reltuples * 0.9 AND c.reltuples * 1.1 AS has_outgrown_statistics
      FROM subjects c JOIN pg_namespace n ON n.oid = c.relnamespace,
        LATERAL (SELECT row_security_active(c.oid) AS row_security,
          EXISTS (SELECT FROM members JOIN locked USING (oid)) AS is_locked) _
    columns:
      schema: text
      name: text
      role: text
      row_security: { type: boolean, doc: Whether row security applies to the role. }
      is_locked: boolean
      approx_rows: { type: bigint, nullable: true }
      pages: { type: bigint, nullable: true, doc: Null where pages cannot be sampled. }
      has_outgrown_statistics: boolean
  - title: Columns
    sql: |
      WITH {% include "sql/columns.sql" %},
      -- The view holds nothing of a column that is masked or that the role may not read, or of a table under row security.
      statistics AS MATERIALIZED (
        SELECT DISTINCT ON (attname) * FROM pg_stats
        WHERE schemaname = {{ table.schema }} AND tablename = {{ table.name }} ORDER BY attname, inherited DESC
      )
      SELECT a.attname::text AS name, {% include "sql/family.sql" %} AS family, a.readable, a.masked,
        CASE WHEN t.typtype <> 'b' AND {% include "../catalog/sql/is_denied_schema.sql" %} THEN 'hidden'
          ELSE format_type(a.atttypid, a.atttypmod) END AS sql_type,
        s.null_frac AS null_share, s.n_distinct AS distinct_values,
        coalesce(CASE WHEN is_plain THEN s.most_common_vals::text::text[] END, '{}') AS common_values,
        coalesce(s.most_common_freqs, '{}') AS shares,
        coalesce(CASE WHEN is_plain THEN s.histogram_bounds::text::text[] END, '{}') AS bounds
      FROM columns a JOIN pg_type t ON t.oid = a.atttypid JOIN pg_namespace n ON n.oid = t.typnamespace
      LEFT JOIN statistics s ON s.attname = a.attname AND NOT a.masked,
        LATERAL (SELECT t.typcategory <> 'A' AND t.typdelim = ',' AS is_plain) _
      ORDER BY a.attnum
    columns:
      name: text
      family: text
      readable: boolean
      masked: boolean
      sql_type: text
      null_share: { type: real, nullable: true, doc: Null without statistics. }
      distinct_values: { type: real, nullable: true, doc: "A count, or below zero a share of the rows." }
      common_values: text[]
      shares: real[]
      bounds: text[]
examples:
  - args: { table: orders, columns: [status, placed_at] }
    contains: ["'delivered' 91%"]
  - args: { table: orders, columns: [staus] }
    error: object_not_found
