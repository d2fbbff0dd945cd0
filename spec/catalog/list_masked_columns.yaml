name: list_masked_columns
description: The columns that the built-in tools show only through a mask, by a rule or because they are named like credentials.
internal: true
settings: { jit: "off" }
params:
  table: { type: table, optional: true, doc: "Only this table, with the columns that may be computed from a protected one." }
sql: |
  SELECT c.oid::regclass::text AS table, a.attname::text AS column, p.mask
  FROM pg_wright.protected_columns p
  JOIN pg_attribute a ON (a.attrelid, a.attnum) = (p.relid, p.attnum)
  JOIN pg_class c ON c.oid = p.relid
  JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE p.mask <> 'denied' AND c.relkind IN ('r', 'p', 'f', 'v', 'm') AND {{ allowed_schema("n.nspname") }}
    {% if table %} AND c.oid = {{ table.oid }} {% else %} AND p.mask <> 'derived' AND NOT c.relispartition {% endif %}
  ORDER BY 1, a.attnum
columns:
  table: text
  column: text
  mask: { type: text, doc: "redact, hash, email, last4, credential or derived." }
examples:
  - args: { table: orders }
    row_count: 0
