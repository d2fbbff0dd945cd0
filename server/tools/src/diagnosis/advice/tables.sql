-- The tables named by the schemas in $1 and the names in $2, each under the root of its partition tree.
-- It follows a CTE `shards`, which has the rows of each table that Citus keeps elsewhere.
scanned AS (
  SELECT asked.place, coalesce(pg_partition_root(c.oid)::oid, c.oid) AS root,
    (SELECT count(*) > 2 FROM pg_partition_ancestors(c.oid)) AS nested,
    CASE WHEN c.oid IN (SELECT oid FROM shards) THEN (SELECT rows FROM shards WHERE oid = c.oid)
      WHEN c.reltuples >= 0 OR pg_stat_get_live_tuples(c.oid) > 0
      THEN greatest(c.reltuples, pg_stat_get_live_tuples(c.oid)) END AS rows
  FROM unnest($1::name[], $2::name[]) WITH ORDINALITY asked (schema, name, place),
    LATERAL (
      SELECT * FROM pg_class
      WHERE relname = asked.name AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = asked.schema)
      OFFSET 0) c
  WHERE c.relkind IN ('r', 'm')
)
SELECT json_build_object(
  'places', s.places, 'rows_by_place', s.rows_by_place, 'rows', s.rows, 'schema', n.nspname,
  'name', format('%I.%I', n.nspname, c.relname), 'partitioned', c.relkind = 'p', 'sub_partitioned', s.nested,
  'columns', (
    SELECT coalesce(json_object_agg(quote_ident(a.attname), CASE
      WHEN base.typname = 'jsonb' THEN 'jsonb'
      WHEN base.typname = 'json' THEN 'json'
      WHEN base.typname = 'tsvector' OR t.typcategory = 'A' THEN 'collection'
      WHEN t.typcategory = 'S' THEN 'text'
      WHEN t.typcategory IN ('N', 'D', 'T', 'E', 'I', 'B', 'V') OR base.typname IN ('uuid', 'bytea', 'macaddr') THEN 'ordered'
      ELSE 'other' END), '{}')
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
    JOIN pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
    WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped),
  'indexes', ARRAY(
    SELECT json_build_object('method', m.amname, 'keys', ARRAY(
      SELECT concat_ws(' ', pg_get_indexdef(i.indexrelid, place + 1, false),
        (SELECT opcname FROM pg_opclass WHERE oid = i.indclass[place] AND NOT opcdefault),
        CASE i.indoption[place] WHEN 3 THEN 'DESC' WHEN 2 THEN 'NULLS FIRST' WHEN 1 THEN 'DESC NULLS LAST' END)
      FROM generate_series(0, i.indnkeyatts - 1) place))
    FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am m ON m.oid = x.relam
    WHERE i.indrelid = c.oid AND i.indisvalid AND i.indpred IS NULL))
FROM (
  SELECT root, array_agg(place - 1) AS places, array_agg(rows) AS rows_by_place, sum(rows) AS rows,
    bool_or(nested) AS nested
  FROM scanned GROUP BY root
) s
JOIN pg_class c ON c.oid = s.root JOIN pg_namespace n ON n.oid = c.relnamespace
