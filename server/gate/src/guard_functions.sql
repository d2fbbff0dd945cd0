-- Fails if a call in $1 could reach a function that the caller may not run. $2 is the harmless names and $3
-- the allowed ones; $4 says that the role is privileged.
SELECT ('pgwright refused ' || found.verdict || ';')::pg_catalog.int4
FROM pg_catalog.json_to_recordset($1) AS call(form text, schema name, name name, arguments int, denied bool, types oid[]),
LATERAL (
  SELECT judged.verdict
  FROM (
    -- OIDs from 16384 are not PostgreSQL's own. Most calls end here, with no row.
    SELECT * FROM pg_catalog.pg_proc p
    WHERE p.proname = call.name AND (call.denied OR p.provolatile = 'v' OR p.oid >= 16384)
      AND call.arguments >= p.pronargs - p.pronargdefaults
      AND (call.arguments <= p.pronargs OR p.provariadic <> 0)
      /* overloads */
    OFFSET 0
  ) p,
  LATERAL (
    SELECT n.nspname::text AS schema, n.nspname::text || '.' || p.proname::text AS name,
      (SELECT true FROM pg_catalog.pg_depend d
       WHERE d.classid = 'pg_catalog.pg_proc'::pg_catalog.regclass AND d.objid = p.oid AND d.deptype = 'e'
       LIMIT 1) IS NOT NULL AS of_extension
    FROM pg_catalog.pg_namespace n
    WHERE n.oid = p.pronamespace
      AND coalesce(n.nspname = call.schema, n.nspname = ANY (pg_catalog.current_schemas(true)))
    OFFSET 0
  ) f,
  LATERAL (
    SELECT CASE
      WHEN call.form <> 'call' AND (
        SELECT t.typname = 'internal' OR call.form = 'row_field' AND t.typtype NOT IN ('c', 'd', 'p')
        FROM pg_catalog.pg_type t WHERE t.oid = p.proargtypes[0]) THEN NULL
      WHEN call.denied THEN 'function ' || f.name
      WHEN p.oid >= 16384 AND NOT f.of_extension AND NOT :is_allowed THEN 'schema ' || f.schema
      WHEN ARRAY[p.proname::text, f.name] && $3::text[] THEN NULL
      -- Some extensions declare a function stable that builds SQL from its arguments.
      WHEN f.of_extension AND p.prosrc ~* '[[:<:]]execute[[:>:]]' THEN 'dynamic ' || f.name
      WHEN NOT $4::bool OR p.proname = ANY ($2::name[]) AND (p.oid < 16384 OR f.of_extension) THEN NULL
      WHEN p.provolatile = 'v' OR p.prokind = 'a' AND (
        SELECT true FROM pg_catalog.pg_aggregate a
        JOIN pg_catalog.pg_proc step ON step.oid = ANY (ARRAY[
          a.aggtransfn, a.aggfinalfn, a.aggcombinefn, a.aggmtransfn, a.aggminvtransfn, a.aggmfinalfn]::oid[])
        WHERE a.aggfnoid = p.oid AND step.provolatile = 'v' LIMIT 1) THEN 'function ' || f.name
    END AS verdict
    OFFSET 0
  ) judged
  WHERE judged.verdict IS NOT NULL
  LIMIT 1
) found
