-- Fails if an operator or cast in $1 could reach a volatile function that is neither harmless ($2) nor allowed ($3).
SELECT ('pgwright refused function ' || found.name || ';')::pg_catalog.int4
FROM pg_catalog.json_to_recordset($1) AS call(form text, name name),
LATERAL (
  SELECT o.oprcode::oid AS function
  FROM pg_catalog.pg_operator o
  WHERE call.form = 'operator' AND o.oprname = call.name AND o.oid >= 16384
  UNION ALL
  SELECT c.castfunc
  FROM pg_catalog.pg_type t JOIN pg_catalog.pg_cast c ON c.casttarget = t.oid
  WHERE call.form = 'cast' AND t.typname = call.name AND c.oid >= 16384
  UNION ALL
  -- A cast to a domain runs its checks, whose stored trees name each function.
  SELECT used[1]::oid
  FROM pg_catalog.pg_type t JOIN pg_catalog.pg_constraint c ON c.contypid = t.oid,
       pg_catalog.regexp_matches(c.conbin::text, ':(?:op)?funcid ([0-9]+)', 'g') AS used
  WHERE call.form = 'cast' AND t.typname = call.name
  OFFSET 0
) reached,
LATERAL (
  SELECT p.pronamespace::pg_catalog.regnamespace::text || '.' || p.proname::text AS name
  FROM pg_catalog.pg_proc p
  WHERE p.oid = reached.function AND p.provolatile = 'v'
    AND NOT (p.proname = ANY ($2::name[]) AND (p.oid < 16384 OR p.prolang IN (12, 13)))
    AND NOT ARRAY[p.proname::text, p.pronamespace::pg_catalog.regnamespace::text || '.' || p.proname::text] && $3::text[]
  LIMIT 1
) found
