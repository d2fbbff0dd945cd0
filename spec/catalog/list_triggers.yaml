name: list_triggers
description: List the triggers of a table or view. get_function_definition shows what one runs.
toolsets: [cloudberry]
format: json
settings: { lock_timeout: 2s }
params:
  schema: { type: schema, optional: true }
  table: { type: table, of: schema }
# The numbers are the bits of pg_trigger.tgtype. The pattern passes over quoted names and strings.
sql: |
  WITH {% include "sql/hidden.sql" %}
  SELECT t.tgname::text AS name,
    concat_ws(' OR ', CASE WHEN t.tgtype & 4 > 0 THEN 'INSERT' END, CASE WHEN t.tgtype & 16 > 0 THEN 'UPDATE' END,
      CASE WHEN t.tgtype & 8 > 0 THEN 'DELETE' END, CASE WHEN t.tgtype & 32 > 0 THEN 'TRUNCATE' END) AS event,
    CASE WHEN t.tgtype & 2 > 0 THEN 'BEFORE' WHEN t.tgtype & 64 > 0 THEN 'INSTEAD OF' ELSE 'AFTER' END AS timing,
    substring(definition FROM '^(?:"[^"]*"|''[^'']*''|[^"''])* (EXECUTE FUNCTION .*)$') AS action,
    t.tgenabled IN ('O', 'A') AS enabled,
    CASE WHEN t.tgconstrrelid NOT IN (SELECT oid FROM hidden)
      AND ('pg_trigger'::regclass::oid, t.oid) NOT IN (TABLE revealing) THEN definition END AS definition
  FROM pg_trigger t, pg_get_triggerdef(t.oid, true) definition
  WHERE t.tgrelid = {{ table.oid }} AND {% include "sql/is_user_trigger.sql" %}
  ORDER BY t.tgname
columns:
  name: { type: text }
  event: { type: text }
  timing: { type: text }
  action: { type: text }
  enabled: { type: boolean, doc: Whether it fires in an ordinary session. }
  definition: { type: text, nullable: true, doc: Null when it names a table that the schema policy hides. }
examples:
  - args: { table: products }
    row_count: 1
    contains: [products_touch, BEFORE, UPDATE]
