-- Leaves out a function `p` that PostgreSQL cannot choose for a call whose arguments have `call.types`.
-- There a domain is its base type, `unknown` is a literal, and a null is any type.
AND (call.types IS NULL OR NOT EXISTS (
  -- An argument that no implicit cast turns into the parameter. Arrays and rows have further ways.
  SELECT FROM pg_catalog.unnest(call.types) WITH ORDINALITY AS argument (type, place)
  JOIN pg_catalog.pg_type given ON given.oid = argument.type
  JOIN pg_catalog.pg_type wanted ON wanted.oid = p.proargtypes[argument.place::int - 1]
  WHERE given.oid <> wanted.oid AND (p.provariadic = 0 OR argument.place < p.pronargs)
    AND given.typtype NOT IN ('d', 'p') AND wanted.typtype NOT IN ('d', 'p')
    AND NOT (given.typelem <> 0 AND wanted.typelem <> 0) AND NOT (given.typtype = 'c' AND wanted.typtype = 'c')
    AND NOT EXISTS (
      SELECT FROM pg_catalog.pg_cast c
      WHERE c.castsource = given.oid AND c.casttarget = wanted.oid AND c.castcontext = 'i')
  UNION ALL
  -- Another function that takes exactly these types, and text for each literal, always wins.
  SELECT FROM pg_catalog.pg_proc exact
  WHERE exact.proname = call.name AND exact.oid <> p.oid AND exact.provariadic = 0
    AND CASE WHEN call.schema IS NULL THEN pg_catalog.pg_function_is_visible(exact.oid)
      ELSE exact.pronamespace = p.pronamespace END
    AND exact.proargtypes::text = pg_catalog.array_to_string(pg_catalog.array_replace(
      call.types, 'pg_catalog.unknown'::pg_catalog.regtype::oid, 'pg_catalog.text'::pg_catalog.regtype::oid), ' ', '?')
    AND p.provariadic = 0 AND p.pronargdefaults = 0
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_type t WHERE t.oid = ANY (p.proargtypes) AND t.typtype = 'd')))
