name: list_searchable_columns
description: Find the vector, tsvector and full-text-indexed columns, with their indexes. Call it before a search.
toolsets: [default, cloudberry]
listed_with: embedding_model
format: json
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true, doc: "Default: all." }
  table: { type: string, optional: true }
  include_unindexed_text: { type: boolean, default: false }
sections:
  - title: Columns
    sql: |
      WITH {% include "columns.sql" %},
      {% include "../catalog/sql/locked.sql" %},
      -- A column is a key of an index, or else one that the index's expressions read.
      indexed AS (
        SELECT i.indrelid AS oid, used.attnum, used.on_expression, i.indexrelid,
          EXISTS (SELECT FROM pg_opclass o WHERE o.oid = ANY (i.indclass) AND o.opcintype = 'tsvector'::regtype
                    AND o.opcmethod <> (SELECT oid FROM pg_am WHERE amname = 'btree')) AS is_full_text
        FROM pg_index i, LATERAL (
          SELECT key AS attnum, false AS on_expression FROM unnest(i.indkey[0:i.indnkeyatts - 1]) key WHERE key > 0
          UNION
          SELECT found[1]::int2, true FROM regexp_matches(i.indexprs::text, ':varattno (\d+)', 'g') found
        ) used
        WHERE i.indisvalid AND i.indexrelid >= 16384
      ),
      described AS (
        SELECT oid, nspname, relname, attnum, attname, is_vector, typname, sql_type, modifier,
          coalesce(bool_or(is_full_text AND (on_expression OR typname = 'tsvector')), false) AS full_text_indexed,
          array_agg(indexrelid ORDER BY indexrelid, on_expression) AS indexes,
          array_agg(on_expression ORDER BY indexrelid, on_expression) AS on_expressions
        FROM columns LEFT JOIN indexed USING (oid, attnum)
        WHERE {% if table %}{% include "is_named_table.sql" %}{% else %}NOT relispartition{% endif %}
        GROUP BY oid, nspname, relname, attnum, attname, is_vector, typname, sql_type, modifier
      )
      SELECT nspname::text AS schema, relname::text AS table, attname::text AS column,
        CASE WHEN is_vector THEN 'vector' WHEN typname = 'tsvector' THEN 'tsvector' ELSE 'text' END AS kind,
        sql_type AS type, CASE WHEN is_vector THEN modifier END AS dimension, full_text_indexed,
        array_to_json(ARRAY(
          SELECT entry FROM (
            SELECT index.relname AS name, am.amname AS method, bool_and(on_expression) AS on_expression,
              CASE WHEN described.oid NOT IN (TABLE locked) THEN pg_get_indexdef(index.oid) END AS definition
            FROM unnest(indexes, on_expressions) own (oid, on_expression)
            JOIN pg_class index USING (oid) JOIN pg_am am ON am.oid = index.relam
            GROUP BY index.oid, index.relname, am.amname
          ) entry ORDER BY name)) AS indexes
      FROM described
      {% if not include_unindexed_text %}WHERE is_vector OR typname = 'tsvector' OR full_text_indexed{% endif %}
      ORDER BY nspname, relname, attnum
    columns:
      schema: text
      table: text
      column: text
      kind: { type: text, doc: "vector, tsvector or text." }
      type: text
      dimension: { type: integer, nullable: true }
      full_text_indexed: boolean
      indexes: { type: json, doc: "Each with its name, method, on_expression and definition, which is null while the table is locked." }
  - title: Notices
    show: notices
    sql: |
      {% if table %}
      WITH {% include "columns.sql" %}
      SELECT 'No readable table of that name has a text or vector column. Call list_tables for the tables.' AS notice
      WHERE NOT EXISTS (SELECT FROM columns WHERE {% include "is_named_table.sql" %})
      {% endif %}
examples:
  - args: {}
    row_count: 2
    contains: [articles_body_idx, vector(384)]
  - args: { table: products, include_unindexed_text: true }
    contains: ['"name","text"']
