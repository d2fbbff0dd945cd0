# The sections are the reading of the catalog that join_path and find_value also work from.
name: schema_map
description: "Start here. The tables that a question needs, best first, with their columns, keys and joins. With no argument, the whole database."
toolsets: [default, minimal]
shows: [tables, schemas]
instructions: Give schema_map the user's words as `question`, and it finds the tables and their joins.
hook: true
settings: { jit: "off" }
params:
  question: { type: string, max_length: 4000, optional: true }
  focus: { type: list, items: { type: string, max_length: 200 }, max_items: 50, optional: true, doc: Tables or keywords. }
  limit: { type: integer, min: 1, max: 100, optional: true, doc: Default 10. }
  schema: { type: schema, optional: true }
  diagram: { type: boolean, optional: true, doc: As Mermaid. }
sections:
  - title: Tables
    sql: |
      WITH RECURSIVE {% include "sql/mapped.sql" %},
      subjects AS (SELECT * FROM mapped),
      {% include "../catalog/sql/members.sql" %},
      sizes AS (
        SELECT root, {% include "../catalog/sql/row_estimate.sql" %} AS approx_rows,
          count(*) FILTER (WHERE depth > 0 AND relkind <> 'p') AS partitions,
          -- The heap's method is number 2.
          bool_and(oid NOT IN (SELECT oid FROM pg_class WHERE relkind IN ('r', 'm') AND relam <> 2)) AS is_heap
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
        c.relname::text AS bare_name, {% include "../catalog/sql/kind.sql" %} AS kind,
        CASE WHEN NOT c.row_security THEN s.approx_rows END AS approx_rows, s.partitions, s.is_heap, c.relispartition AS is_partition,
        c.readable, c.every_column, c.row_security, d.description AS comment,
        c.oid IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e') AS of_extension,
        coalesce(a.numbers, '{}') AS numbers, coalesce(a.names, '{}') AS columns, coalesce(a.types, '{}') AS types,
        coalesce(a.type_oids, '{}') AS type_oids, coalesce(a.nullable, '{}') AS nullable
      FROM sizes s
      CROSS JOIN LATERAL (
        SELECT c.*, {% include "../catalog/sql/is_readable.sql" %} AS readable,
          has_table_privilege(c.oid, 'SELECT') AS every_column, c.relrowsecurity AND row_security_active(c.oid) AS row_security
        FROM pg_class c WHERE oid = s.root OFFSET 0
      ) c
      LEFT JOIN LATERAL (
        SELECT description FROM pg_description
        WHERE (objoid, classoid, objsubid) = (c.oid, 'pg_class'::regclass, 0) OFFSET 0
      ) d ON true
      CROSS JOIN LATERAL (
        SELECT array_agg(attnum) AS numbers, array_agg(quote_ident(attname)) AS names, array_agg(atttypid) AS type_oids,
          array_agg(CASE WHEN atttypid IN (SELECT oid FROM hidden_types) THEN 'hidden'
            ELSE format_type(atttypid, atttypmod) END) AS types,
          array_agg(NOT attnotnull) AS nullable
        FROM (
          SELECT attnum, attname, atttypid, atttypmod, attnotnull FROM pg_attribute
          WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND c.readable
            AND (c.every_column OR has_column_privilege(c.oid, attnum, 'SELECT'))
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
      approx_rows: { type: bigint, nullable: true, doc: "An estimate from statistics; null when there are none yet, or under row security." }
      partitions: bigint
      is_heap: { type: boolean, doc: "Whether its pages can be sampled, as a columnar table's cannot." }
      is_partition: boolean
      readable: boolean
      every_column: { type: boolean, doc: Whether the role's grant covers every column. }
      row_security: { type: boolean, doc: Whether row security applies to the role. }
      comment: { type: text, nullable: true }
      of_extension: boolean
      numbers: smallint[]
      columns: text[]
      types: text[]
      type_oids: oid[]
      nullable: boolean[]
  - title: Protected
    sql: |
      WITH {% include "sql/protected.sql" %}
      SELECT relid AS relation, attnum AS number FROM protected
    columns: { relation: oid, number: smallint }
  - title: Comments
    sql: |
      SELECT objoid AS relation, objsubid::int2 AS number, left(description, 500) AS comment FROM pg_description
      WHERE classoid = 'pg_class'::regclass AND objsubid > 0
    columns: { relation: oid, number: smallint, comment: text }
  - title: Indexes
    sql: |
      SELECT indrelid AS relation, indisprimary AS is_primary, indisunique AS is_unique,
        (indkey::int2[])[:indnkeyatts - 1] AS numbers
      FROM pg_index WHERE indisvalid AND indpred IS NULL AND indexprs IS NULL
      ORDER BY 1, 2 DESC, 4
    columns: { relation: oid, is_primary: boolean, is_unique: boolean, numbers: "smallint[]" }
  - title: References
    sql: |
      WITH {% include "sql/mapped.sql" %},
      keys AS (
        SELECT k.*, coalesce(pg_partition_root(k.conrelid)::oid, k.conrelid) AS child FROM pg_constraint k
        WHERE k.contype = 'f' AND k.conparentid = 0 AND (k.confrelid IN (SELECT oid FROM mapped)) IS TRUE
      )
      -- A key that every partition declares for itself becomes one row.
      SELECT k.child, k.confrelid AS parent,
        ARRAY(SELECT (SELECT quote_ident(attname) FROM pg_attribute WHERE (attrelid, attnum) = (k.conrelid, number))
              FROM unnest(k.conkey) number) AS columns,
        ARRAY(SELECT (SELECT quote_ident(attname) FROM pg_attribute WHERE (attrelid, attnum) = (k.confrelid, number))
              FROM unnest(k.confkey) number) AS parent_columns,
        bool_and(k.child = k.conrelid AND k.convalidated) AS enforced,
        {% if server.version >= 180000 %}bool_or(k.conperiod){% else %}false{% endif %} AS temporal
      FROM keys k
      GROUP BY 1, 2, 3, 4
      ORDER BY 1, 3, 2
    columns:
      child: oid
      parent: oid
      columns: text[]
      parent_columns: text[]
      enforced: { type: boolean, doc: Whether it holds for every row. }
      temporal: { type: boolean, doc: "Whether the last column is a PERIOD, matched by overlap." }
  - title: Families
    sql: |
      SELECT * FROM (SELECT t.oid AS type_oid, {% include "sql/family.sql" %} AS family FROM pg_type t WHERE t.typrelid = 0) _
      WHERE family <> 'other'
    columns: { type_oid: oid, family: text }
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
  - title: Statistics
    sql: |
      SELECT relation, number, null_share, distinct_values, coalesce((common::text[])[:101], '{}') AS common_values
      FROM (
        -- The view holds nothing of a column that is masked or that the role may not read, or of a table under row security.
        SELECT c.oid AS relation, a.attnum AS number, s.null_frac AS null_share,
          (CASE WHEN s.n_distinct < 0 THEN -s.n_distinct * c.reltuples ELSE s.n_distinct END)::bigint AS distinct_values,
          -- In a small table of things with names, such as countries, the histogram holds most of those names.
          CASE WHEN t.typcategory = 'S' AND s.avg_width <= 50
            THEN coalesce(s.most_common_vals::text, CASE WHEN c.reltuples <= 300 THEN s.histogram_bounds::text END) END AS common
        FROM (
          SELECT * FROM pg_stats WHERE schemaname <> 'pg_catalog'
            AND (null_frac >= 0.9::real OR most_common_freqs IS NOT NULL OR attname IN ('name', 'title', 'label', 'code')) OFFSET 0) s,
          LATERAL (
            SELECT * FROM pg_class
            WHERE relname = s.tablename AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = s.schemaname) OFFSET 0) c,
          LATERAL (SELECT * FROM pg_attribute WHERE (attrelid, attname) = (c.oid, s.attname) OFFSET 0) a
          JOIN pg_type t ON t.oid = a.atttypid
        WHERE NOT c.relispartition AND (t.typcategory = 'S' OR s.null_frac >= 0.9::real)
        ORDER BY c.reltuples DESC, c.oid, a.attnum, s.inherited
        LIMIT 10000
      ) _
    columns:
      relation: oid
      number: smallint
      null_share: real
      distinct_values: bigint
      common_values: text[]
examples:
  - args: { question: Which products has each customer bought?, limit: 4 }
    contains: ["customers ~", "products ~", "order_items ~596:"]
  - args: {}
    contains: ["order_items ~596:", "customer_id int -> customers", "reporting.monthly_sales"]
  - args: { focus: [categories], diagram: true }
    contains: [erDiagram, '"categories" ||--o{ "products"']
  - args: { focus: [custmers] }
    error: object_not_found
