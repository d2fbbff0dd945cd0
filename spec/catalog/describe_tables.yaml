name: describe_tables
description: The columns of several tables or views at once, with types, defaults and primary keys.
toolsets: [pgvector]
format: json
shows: [columns]
params:
  schema: { type: schema, optional: true, doc: "Default: the search path." }
  tables:
    type: list
    items: { type: table, of: schema }
    min_length: 1
    max_length: 100
    skip_unknown: true
    doc: Names, as a list or separated by commas.
  offset: { type: integer, default: 0, min: 0 }
sql: |
  WITH {% include "sql/locked.sql" %}, {% include "sql/columns.sql" %}
  SELECT asked.oid::regclass::text AS table, attname::text AS column_name, type AS data_type,
    is_nullable, {% include "sql/column_default.sql" %} AS column_default,
    EXISTS (SELECT FROM pg_constraint k WHERE k.conrelid = asked.oid AND k.contype = 'p' AND attnum = ANY (k.conkey))
      AS is_primary_key,
    CASE WHEN atttypid IN ('bpchar'::regtype, 'varchar'::regtype) THEN nullif(atttypmod, -1) - 4 END AS max_len
  FROM unnest({{ tables.oid }}) WITH ORDINALITY asked (oid, place) JOIN attributes ON attrelid = asked.oid
  ORDER BY place, attnum
  OFFSET {{ offset }}
columns:
  table: { type: text, doc: As written in SQL. }
  column_name: { type: text }
  data_type: { type: text, doc: "With its modifiers, such as vector(384) or geometry(Point,4326)." }
  is_nullable: { type: text, doc: "YES or NO, as in information_schema." }
  column_default: { type: text, nullable: true }
  is_primary_key: { type: boolean }
  max_len: { type: integer, nullable: true, doc: The declared length of a char or varchar. }
examples:
  - args: { tables: "categories, order_items" }
    row_count: 6
