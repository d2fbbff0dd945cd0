name: describe_view
description: A view's columns and defining query, and whether it can be read. Use it before querying a view, or when one fails.
toolsets: [default]
shows: [view]
settings: { lock_timeout: 2s }
params:
  schema: { type: schema, optional: true }
  view: { type: table, of: schema, kinds: [view, materialized_view], aliases: [table] }
sections:
  - title: View
    show: facts
    sql: |
      SELECT {% include "sql/qualified_name.sql" %} AS view, {% include "sql/kind.sql" %} AS relkind,
        has_schema_privilege(c.relnamespace, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable
      FROM pg_class c WHERE c.oid = {{ view.oid }}
    columns:
      view: { type: text }
      relkind: { type: text }
      readable: { type: boolean, doc: Whether the role may select from it. }
  - title: Columns
    sql: |
      WITH {% include "sql/locked.sql" %}, {% include "sql/columns.sql" %}
      SELECT attname::text AS name, type, comment FROM attributes WHERE attrelid = {{ view.oid }} ORDER BY attnum
    columns:
      name: { type: text }
      type: { type: text }
      comment: { type: text, nullable: true }
  - title: Enum labels
    show: table_if_any
    sql: |
      WITH RECURSIVE subjects AS (SELECT {{ view.oid }} AS oid), {% include "sql/enum_labels.sql" %}
    columns:
      type: { type: text }
      labels: { type: text, doc: "SQL literals, in order." }
  - title: Indexes
    show: table_if_any
    sql: |
      WITH subjects AS (SELECT * FROM pg_class WHERE oid = {{ view.oid }}), {% include "sql/indexes.sql" %}
    columns:
      name: { type: text }
      definition: { type: text }
  - title: Comment
    show: table_if_any
    sql: |
      SELECT comment FROM obj_description({{ view.oid }}, 'pg_class') comment WHERE comment IS NOT NULL /* pgwright */
    columns:
      comment: { type: text }
  - title: Definition
    show: code
    sql: |
      WITH {% include "sql/hidden.sql" %},
      lines AS (
        SELECT place, line
        FROM pg_rewrite r, string_to_table(
          CASE WHEN ('pg_rewrite'::regclass, r.oid) IN (SELECT * FROM revealing)
            THEN '-- Left out: the query names a table that the schema policy hides.'
            ELSE ltrim(pg_get_viewdef(r.ev_class, true)) END, E'\n') WITH ORDINALITY _ (line, place)
        WHERE r.ev_class = {{ view.oid }} AND r.rulename = '_RETURN'
      ),
      {% include "sql/pieces.sql" %}
      SELECT piece AS definition FROM pieces ORDER BY place
    columns:
      definition: { type: text, doc: A long query continues in further rows. }
  # Planning finds what is missing or forbidden beneath the view, and no row is computed.
  - title: probe
    show: none
    may_fail: { with: postgres_error }
    sql: "{% if View.readable %}SELECT * FROM {{ view }} LIMIT 0 /* pgwright */{% endif %}"
  - title: Status
    show: facts
    sql: |
      SELECT CASE WHEN NOT {{ View.readable }} THEN 'unchecked' WHEN {{ probe.error }} IS NULL THEN 'ok' ELSE 'broken' END
        AS view_status, {{ probe.error }} AS view_error /* pgwright */
    columns:
      view_status: { type: text, doc: "`ok` or `broken`; `unchecked` if the role may not read it." }
      view_error: { type: text, nullable: true }
examples:
  - args: { view: customer_totals }
    contains: ["view_status: ok", FROM customers]
