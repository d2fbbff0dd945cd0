name: get_table_ddl
description: >-
  The SQL that recreates a table: columns, sequences, constraints, indexes, partitions, row security, triggers,
  comments and grants. The types, functions, roles and other tables that it names must exist.
toolsets: [cloudberry]
format: json
settings: { jit: "off", max_parallel_workers_per_gather: "0", lock_timeout: 2s }
params:
  schema: { type: schema, optional: true }
  table: { type: table, of: schema, kinds: [table] }
  include_partitions: { type: boolean, default: true }
  offset: { type: integer, default: 0, min: 0, doc: Rows of a long result to skip. }
sections:
  # With no search path every name is printed with its schema, so the SQL means the same anywhere.
  # As one of the `settings`, it would also hold while `table` is looked up.
  - title: Search path
    show: notices
    sql: SELECT nullif(pg_catalog.set_config('search_path', '', true), '') /* pgwright */
  - title: DDL
    show: code
    sql: |
      WITH RECURSIVE {% include "ddl/relations.sql" %}, {% include "ddl/sequences.sql" %},
      {% include "ddl/columns.sql" %}, {% include "ddl/constraints.sql" %}, {% include "ddl/attachments.sql" %},
      statements (relation, step, place, statement) AS (
        {% include "ddl/create.sql" %}
        UNION ALL {% include "ddl/alter_columns.sql" %}
        UNION ALL {% include "ddl/indexes.sql" %}
        UNION ALL {% include "ddl/behaviour.sql" %}
        UNION ALL {% include "ddl/comments.sql" %}
        UNION ALL {% include "ddl/privileges.sql" %}
      ),
      lines AS (
        SELECT line, row_number() OVER (
          ORDER BY r.depth, r.relname, r.oid, step, place COLLATE "C", statement COLLATE "C", part) AS place
        FROM statements JOIN relations r ON r.oid = relation,
          {#- A statement stays in one piece, unless it might not fit in a reply. #}
          unnest(string_to_array(statement || ';', CASE WHEN octet_length(statement) > 16000 THEN E'\n' ELSE '' END))
            WITH ORDINALITY _ (line, part)
      ),
      {% include "sql/pieces.sql" %}
      SELECT piece AS ddl FROM pieces ORDER BY place OFFSET {{ offset }}
    columns:
      ddl: { type: text, doc: "A long script continues in further rows, a partition after its parent." }
  - title: Notices
    show: notices
    sql: |
      WITH RECURSIVE {% include "sql/table_members.sql" %}, {% include "sql/hidden.sql" %}
      SELECT 'This DDL is incomplete: whatever names a table that the schema policy hides is left out.'
      WHERE EXISTS (SELECT FROM hidden) AND EXISTS (
        SELECT FROM members m
        WHERE m.oid IN (SELECT oid FROM hidden) OR ('pg_class'::regclass, m.oid) IN (SELECT * FROM revealing) OR EXISTS (
          SELECT FROM pg_depend d
          WHERE (d.refclassid, d.refobjid, d.deptype) = ('pg_class'::regclass, m.oid, 'a')
            AND (d.classid, d.objid) IN (SELECT * FROM revealing)))
examples:
  - args: { table: order_items }
    row_count: 1
    contains: [CREATE TABLE public.order_items, "PRIMARY KEY (order_id, product_id)", REFERENCES public.orders(id)]
