name: describe_table
description: A table's columns, enum labels, keys in both directions, indexes, partitioning and row security. Use before writing SQL on it.
toolsets: [default, minimal]
shows: [columns, table]
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true }
  table: { type: table, of: schema }
sections:
  - title: Table
    show: facts
    sql: |
      WITH RECURSIVE {% include "sql/table_members.sql" %}, {% include "sql/measures.sql" %}
      SELECT {% include "sql/qualified_name.sql" %} AS table, {% include "sql/kind.sql" %} AS relkind,
        c.relrowsecurity AS rls_enabled, m.approx_rows AS approximate_rows, m.total_bytes
      FROM subjects c, measures m
    columns:
      table: { type: text }
      relkind: { type: text }
      rls_enabled: { type: boolean }
      approximate_rows: { type: bigint, nullable: true, doc: An estimate from statistics; null when there are none yet. }
      total_bytes: { type: bigint, nullable: true, doc: "On disk, with indexes and partitions." }
  - title: Columns
    sql: |
      WITH {% include "sql/locked.sql" %}, {% include "sql/columns.sql" %}
      SELECT attname::text AS name, type, NOT attnotnull AS nullable,
        {% include "sql/column_default.sql" %} AS default, comment
      FROM attributes WHERE attrelid = {{ table.oid }}
      ORDER BY attnum
    columns:
      name: { type: text }
      type: { type: text }
      nullable: { type: boolean }
      default: { type: text, nullable: true, doc: "The default, identity or generation expression." }
      comment: { type: text, nullable: true }
  - title: Enum labels
    show: table_if_any
    sql: |
      WITH RECURSIVE subjects AS (SELECT {{ table.oid }} AS oid), {% include "sql/enum_labels.sql" %}
    columns:
      type: { type: text }
      labels: { type: text, doc: "SQL literals, in order." }
  - title: Constraints
    show: table_if_any
    # INCLUDE columns are no part of a key; they show with its index.
    sql: |
      WITH {% include "sql/locked.sql" %}
      SELECT k.conname::text AS name,
        CASE WHEN k.contype IN ('p', 'u')
          THEN regexp_replace(definition, '\) INCLUDE \(("[^"]*"|[^")])*\)([A-Z ]*)$', ')\2')
          ELSE definition END AS definition
      FROM pg_constraint k, LATERAL (SELECT {% include "sql/constraint_definition.sql" %} AS definition) _
      WHERE k.conrelid = {{ table.oid }} AND k.contype IN ('p', 'u', 'c', 'x')
      ORDER BY strpos('puxc', k.contype::text), k.conname
    columns:
      name: { type: text }
      definition: { type: text, nullable: true }
  - title: Foreign keys
    show: table_if_any
    sql: |
      WITH {% include "sql/foreign_keys.sql" %}
      SELECT conname::text AS name, columns,
        concat_ws(' ', format('%I.%I(%s)', nspname, relname, foreign_columns),
          CASE WHEN condeferrable THEN 'DEFERRABLE' END, CASE WHEN NOT convalidated THEN 'NOT VALID' END) AS references,
        on_update, on_delete
      FROM outgoing WHERE allowed
      ORDER BY conname
    columns:
      name: { type: text }
      columns: { type: text }
      references: { type: text }
      on_update: { type: text }
      on_delete: { type: text }
  - title: Indexes
    show: table_if_any
    sql: |
      WITH subjects AS (SELECT * FROM pg_class WHERE oid = {{ table.oid }}), {% include "sql/indexes.sql" %}
    columns:
      name: { type: text }
      definition: { type: text }
  - title: Properties
    show: table_if_any
    sql: |
      {% include "sql/properties.sql" %}
    columns:
      property: { type: text, doc: "Comment, partitioning, inheritance, distribution, policies and the like." }
      value: { type: text }
  # Last, because a table with thousands of referrers should lose only these to the byte limit.
  - title: Referenced by
    show: table_if_any
    sql: |
      WITH {% include "sql/foreign_keys.sql" %}
      SELECT format('%I.%I(%s)', nspname, relname, columns) AS from, foreign_columns AS to, on_delete
      FROM incoming WHERE allowed
      ORDER BY nspname, relname, conname
    columns:
      from: { type: text }
      to: { type: text }
      on_delete: { type: text }
  - title: Notices
    show: notices
    sql: |
      WITH {% include "sql/foreign_keys.sql" %}, {% include "sql/locked.sql" %},
      keys AS (SELECT allowed FROM outgoing UNION ALL SELECT allowed FROM incoming),
      subjects AS (SELECT * FROM pg_class WHERE oid = {{ table.oid }})
      ({% include "sql/withheld_keys.sql" %})
      UNION ALL ({% include "sql/locked_table.sql" %})
      UNION ALL ({% include "sql/estimated_sizes.sql" %})
      UNION ALL ({% include "sql/filtered_rows.sql" %})
      UNION ALL
      SELECT format('Role %I may not read this table.', current_user)
      FROM subjects c WHERE NOT {% include "sql/is_readable.sql" %}
examples:
  - args: { table: orders }
    contains: [PRIMARY KEY (id), public.customers(id), public.order_items(order_id), "'shipped'"]
  - args: { table: ordres }
    error: object_not_found
