-- Fails if an unqualified name in $1 lies in a hidden schema, or is a catalog that would be written.
SELECT ('pgwright refused ' || CASE WHEN found.catalog THEN 'catalog ' ELSE 'schema ' END || found.schema || ';')::pg_catalog.int4
FROM pg_catalog.json_to_recordset($1) AS mention(name text, written bool),
LATERAL (
  SELECT n.nspname::text COLLATE "default" AS schema, n.nspname IN ('pg_catalog', 'information_schema') AS catalog
  FROM pg_catalog.pg_namespace n
  WHERE n.oid = coalesce(
    (SELECT c.relnamespace FROM pg_catalog.pg_class c WHERE c.oid = pg_catalog.to_regclass(pg_catalog.quote_ident(mention.name))),
    -- A name that does not exist yet would be created in the current schema.
    CASE WHEN mention.written THEN pg_catalog.to_regnamespace(pg_catalog.quote_ident(pg_catalog.current_schema()))::oid END)
  LIMIT 1
) found
WHERE CASE WHEN found.catalog THEN mention.written ELSE NOT :is_allowed END
