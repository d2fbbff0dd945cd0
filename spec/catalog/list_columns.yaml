name: list_columns
description: List the columns of a table or view, with type, nullability and default.
toolsets: [cloudberry]
shows: [columns]
format: json
params:
  schema: { type: schema, optional: true }
  table: { type: table, of: schema }
  offset: { type: integer, default: 0, min: 0 }
sections:
  - title: Columns
    sql: |
      WITH {% include "sql/locked.sql" %}, {% include "sql/columns.sql" %}
      SELECT attname::text AS column_name, type AS data_type, is_nullable,
        {% include "sql/column_default.sql" %} AS column_default
      FROM attributes WHERE attrelid = {{ table.oid }}
      ORDER BY attnum
      OFFSET {{ offset }}
    columns:
      column_name: { type: text }
      data_type: { type: text }
      is_nullable: { type: text, doc: "YES or NO, as in information_schema." }
      column_default: { type: text, nullable: true, doc: "The default, identity or generation expression." }
  - title: Notices
    show: notices
    sql: |
      WITH {% include "sql/locked.sql" %} {% include "sql/locked_table.sql" %}
examples:
  - args: { table: order_items }
    contains: [product_id, integer]
