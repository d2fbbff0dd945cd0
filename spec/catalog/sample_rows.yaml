name: sample_rows
description: A few rows of a table or view, in no set order.
toolsets: [default]
hook: true
params:
  schema: { type: schema, optional: true }
  table: { type: table, of: schema }
  columns: { type: list, items: { type: string, max_length: 200 }, optional: true }
  where: { type: predicate, optional: true, doc: A SQL condition. }
  limit: { type: integer, min: 1, max: 1000, optional: true, doc: "Default: up to 20." }
sections:
  - title: Table
    sql: |
      WITH RECURSIVE {% include "sql/table_members.sql" %},
      columns AS (
        SELECT attnum, attname::text, has_column_privilege(attrelid, attnum, 'SELECT') AS readable FROM pg_attribute
        WHERE attrelid = {{ table.oid }} AND attnum > 0 AND NOT attisdropped
      )
      SELECT (SELECT nspname::text FROM pg_namespace WHERE oid = relnamespace) AS schema, relname::text AS name,
        current_user::text AS role, relrowsecurity AS rls_enabled,
        (SELECT {% include "sql/row_estimate.sql" %} FROM members) AS table_estimated_rows,
        ARRAY(SELECT attname FROM columns ORDER BY attnum) AS columns,
        ARRAY(SELECT readable FROM columns ORDER BY attnum) AS readable
      FROM subjects
    columns:
      schema: text
      name: text
      role: text
      rls_enabled: boolean
      table_estimated_rows: { type: bigint, nullable: true, doc: From statistics; null when there are none yet. }
      columns: text[]
      readable: boolean[]
examples:
  - args: { table: products, limit: 3 }
    row_count: 3
    contains: ["rls_enabled: false"]
  - args: { table: categories, columns: [name], where: id = 2 }
    rows: [[Wheels]]
