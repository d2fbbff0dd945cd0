name: schema_map
description: "Start here. The database on one page: a line a table, with columns, types, keys, references, enum labels and row estimates."
toolsets: [default, minimal]
hook: true
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true }
  focus: { type: list, items: { type: string, max_length: 200 }, max_items: 50, optional: true, doc: "Tables or keywords: map only these and their neighbours." }
  diagram: { type: boolean, optional: true, doc: As a Mermaid ER diagram. }
sections:
  - title: Tables
    sql: |
      WITH RECURSIVE {% include "sql/mapped.sql" %},
      subjects AS (SELECT * FROM mapped c WHERE {% include "../catalog/sql/is_readable.sql" %}),
      {% include "../catalog/sql/members.sql" %},
      sizes AS (
        SELECT root, {% include "../catalog/sql/row_estimate.sql" %} AS approx_rows,
          count(*) FILTER (WHERE depth > 0 AND relkind <> 'p') AS partitions
        FROM members GROUP BY root
      ),
      hidden_types AS (
        SELECT t.oid FROM pg_type t
        WHERE t.typnamespace = ANY (ARRAY(
            SELECT n.oid FROM pg_namespace n WHERE {% include "../catalog/sql/is_denied_schema.sql" %}))
          -- An extension's own types, such as vector, say nothing about the schema that they live in.
          AND (t.typtype <> 'b' OR (SELECT e.typtype <> 'b' FROM pg_type e WHERE e.oid = t.typelem))
      )
      SELECT c.oid, c.oid::regclass::text AS name, c.relnamespace::regnamespace::text AS schema,
        c.relname::text AS bare_name, {% include "../catalog/sql/kind.sql" %} AS kind, s.approx_rows, s.partitions,
        d.description AS comment,
        c.oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e') AS of_extension,
        coalesce(a.names, '{}') AS columns, coalesce(a.types, '{}') AS types,
        coalesce(a.type_oids, '{}') AS type_oids, coalesce(a.nullable, '{}') AS nullable,
        {% if focus %}
        (SELECT string_agg(description, ' ') FROM pg_description
         WHERE (objoid, classoid) = (c.oid, 'pg_class'::regclass) AND objsubid > 0)
        {% else %}NULL::text{% endif %} AS column_comments
      FROM sizes s
      CROSS JOIN LATERAL (SELECT * FROM pg_class WHERE oid = s.root OFFSET 0) c
      LEFT JOIN LATERAL (
        SELECT description FROM pg_description
        WHERE (objoid, classoid, objsubid) = (c.oid, 'pg_class'::regclass, 0) OFFSET 0
      ) d ON true
      CROSS JOIN LATERAL (
        SELECT array_agg(quote_ident(attname)) AS names, array_agg(atttypid) AS type_oids,
          array_agg(CASE WHEN atttypid IN (SELECT oid FROM hidden_types) THEN 'hidden'
            ELSE format_type(atttypid, atttypmod) END) AS types,
          array_agg(NOT attnotnull) AS nullable
        FROM (
          SELECT attname, atttypid, atttypmod, attnotnull FROM pg_attribute
          WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
            AND ((SELECT has_table_privilege(c.oid, 'SELECT')) OR has_column_privilege(c.oid, attnum, 'SELECT'))
          ORDER BY attnum
        ) _
      ) a
      ORDER BY NOT pg_table_is_visible(c.oid), c.relnamespace::regnamespace::text COLLATE "C", c.relname
    columns:
      oid: oid
      name: { type: text, doc: As written in SQL. }
      schema: text
      bare_name: text
      kind: text
      approx_rows: { type: bigint, nullable: true, doc: An estimate from statistics; null when there are none yet. }
      partitions: bigint
      comment: { type: text, nullable: true }
      of_extension: boolean
      columns: text[]
      types: text[]
      type_oids: oid[]
      nullable: boolean[]
      column_comments: { type: text, nullable: true, doc: Read only for `focus` to search. }
  - title: Keys
    sql: |
      WITH {% include "sql/mapped.sql" %}
      SELECT i.indrelid AS relation, bool_or(i.indisprimary) AS is_primary,
        ARRAY(SELECT (SELECT quote_ident(attname) FROM pg_attribute WHERE (attrelid, attnum) = (i.indrelid, number))
              FROM unnest((i.indkey::int2[])[:i.indnkeyatts - 1]) number) AS columns
      FROM pg_index i
      WHERE i.indisunique AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
        AND (i.indrelid IN (SELECT oid FROM mapped)) IS TRUE
      GROUP BY 1, 3
      ORDER BY 1, 2 DESC, 3
    columns: { relation: oid, is_primary: boolean, columns: "text[]" }
  - title: References
    sql: |
      WITH {% include "sql/visible.sql" %},
      keys AS (
        SELECT k.*, coalesce(pg_partition_root(k.conrelid)::oid, k.conrelid) AS child FROM pg_constraint k
        WHERE k.contype = 'f' AND k.conparentid = 0
          AND (k.confrelid IN (SELECT oid FROM visible WHERE relkind IN ('r', 'p'))) IS TRUE
      ),
      {% include "sql/links.sql" %}
      SELECT child, parent, parent::regclass::text AS parent_name, columns, parent_columns, one_to_one, optional
      FROM links ORDER BY child, columns, parent
    columns:
      child: oid
      parent: oid
      parent_name: text
      columns: text[]
      parent_columns: text[]
      one_to_one: boolean
      optional: boolean
  - title: Enums
    sql: |
      WITH RECURSIVE enums AS (
        SELECT t.oid AS declared, t.oid FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
        WHERE t.typtype = 'e' AND {{ allowed_schema("n.nspname") }}
        UNION
        SELECT t.oid, enums.oid FROM enums
        JOIN pg_type t ON enums.declared = CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.typelem END
        WHERE (t.typnamespace IN (SELECT n.oid FROM pg_namespace n WHERE {{ allowed_schema("n.nspname") }})) IS TRUE
      )
      SELECT declared AS type_oid,
        ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = enums.oid ORDER BY enumsortorder) AS labels
      FROM enums
    columns:
      type_oid: { type: oid, doc: "An enum, or an array or a domain over one." }
      labels: text[]
  - title: Notices
    sql: |
      WITH {% include "sql/mapped.sql" %}
      SELECT format('Left out: %s table(s) that role %I may not read.', count(*), current_user) AS notice
      FROM mapped c WHERE NOT {% include "../catalog/sql/is_readable.sql" %}
      HAVING count(*) > 0
      UNION ALL
      SELECT format('Of %s table(s), only the columns that role %I may read are shown.', count(*), current_user)
      FROM mapped c WHERE {% include "../catalog/sql/is_readable.sql" %} AND NOT has_table_privilege(c.oid, 'SELECT')
      HAVING count(*) > 0
      {% if schema %}
      UNION ALL
      SELECT format('Left out: %s partition(s) of tables in other schemas.', count(*))
      FROM pg_class c
      WHERE c.relnamespace = {{ schema.oid }} AND c.relispartition AND c.relkind IN ('r', 'p', 'f')
        AND pg_partition_root(c.oid) NOT IN (SELECT oid FROM mapped)
      HAVING count(*) > 0
      {% endif %}
    columns: { notice: text }
examples:
  - args: {}
    contains: ["order_items ~596:", "customer_id int -> customers", "reporting.monthly_sales"]
  - args: { focus: [categories], diagram: true }
    contains: [erDiagram, '"categories" ||--o{ "products"']
  - args: { focus: [custmers] }
    error: object_not_found
