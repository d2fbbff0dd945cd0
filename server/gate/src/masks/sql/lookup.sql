-- What each name in $1 is, and each relation beneath those that are views. With $2, their relatives too.
-- A name's row has its place in $1, and the relations that it rests on. A relation's row has no place.
WITH RECURSIVE asked AS (
  SELECT asked.place, c.oid
  FROM ROWS FROM (pg_catalog.json_to_recordset($1) AS (schema name, name name)) WITH ORDINALITY AS asked(schema, name, place)
  JOIN pg_catalog.pg_class c ON c.relname = asked.name AND c.relkind IN ('r', 'p', 'f', 'v', 'm', 'S')
  WHERE CASE WHEN asked.schema IS NULL THEN pg_catalog.pg_table_is_visible(c.oid)
    ELSE c.relnamespace = (SELECT n.oid FROM pg_catalog.pg_namespace n WHERE n.nspname = asked.schema) END
),
-- The stored tree names every relation. pg_depend leaves out PostgreSQL's own.
reached(place, oid) AS (
  SELECT place, oid FROM asked
  UNION
  SELECT r.place, used.oid FROM reached r, LATERAL (
    SELECT found[1]::oid AS oid
    FROM pg_catalog.pg_rewrite w, pg_catalog.regexp_matches(w.ev_action::text, ':relid ([1-9][0-9]*)', 'g') found
    WHERE w.ev_class = r.oid AND w.ev_type = '1' AND r.oid >= 16384 OFFSET 0) used
),
related(origin, oid, is_below) AS (
  SELECT r.oid, r.oid, way.is_below FROM reached r, (VALUES (false), (true)) way(is_below) WHERE $2
  UNION
  SELECT r.origin, next.oid, r.is_below FROM related r, LATERAL (
    SELECT i.inhparent AS oid FROM pg_catalog.pg_inherits i WHERE i.inhrelid = r.oid AND NOT r.is_below
    UNION ALL
    SELECT i.inhrelid FROM pg_catalog.pg_inherits i WHERE i.inhparent = r.oid AND r.is_below OFFSET 0) next
)
SELECT covered.place, pg_catalog.json_build_object('oid', covered.oid::int8,
  'defined', covered.defined::int8[], 'related', covered.related::int8[], 'kin', {kin})
FROM (
  SELECT asked.place, asked.oid, ARRAY(SELECT r.oid FROM reached r WHERE r.place = asked.place) AS defined,
    ARRAY(SELECT DISTINCT k.oid FROM related k WHERE k.origin IN (SELECT r.oid FROM reached r WHERE r.place = asked.place)) AS related
  FROM asked OFFSET 0) covered
UNION ALL
SELECT NULL, pg_catalog.json_build_object(
  'oid', c.oid::int8, 'name', c.relname, 'kind', c.relkind, 'is_visible', pg_catalog.pg_table_is_visible(c.oid),
  'schema', c.relnamespace::pg_catalog.regnamespace, 'has_policies', c.relrowsecurity,
  'stamp', pg_catalog.json_build_object(
    'facts', {facts}, 'may_have_children', c.relhassubclass,
    'versions', ARRAY(
      SELECT c.xmin::text::int8
      UNION SELECT a.xmin::text::int8 FROM pg_catalog.pg_attribute a WHERE a.attrelid = c.oid AND a.attnum > 0
      UNION SELECT w.xmin::text::int8 FROM pg_catalog.pg_rewrite w WHERE w.ev_class = c.oid)),
  'view', (
    SELECT pg_catalog.json_build_object('sql', pg_catalog.pg_get_viewdef(c.oid),
      'makes_sets', pg_catalog.strpos(w.ev_action::text, ':hasTargetSRFs true') > 0,
      -- PostgreSQL's functions that are safe in a parallel worker leave nothing in a session. A domain may call any.
      'is_inert', pg_catalog.strpos(w.ev_action::text, '{COERCETODOMAIN ') = 0 AND NOT EXISTS (
        SELECT FROM pg_catalog.regexp_matches(w.ev_action::text, ':(?:funcid|opfuncid|aggfnoid|winfnoid) ([0-9]+)', 'g') found
        WHERE (SELECT p.oid < 16384 AND p.proparallel = 's' FROM pg_catalog.pg_proc p WHERE p.oid = found[1]::oid) IS NOT TRUE),
      'reads', used.oids::int8[],
      'is_invokers', EXISTS (
        SELECT FROM pg_catalog.pg_options_to_table(c.reloptions) WHERE option_name = 'security_invoker' AND option_value ~* '^(t|y|on|1)'),
      'binds_owner', c.relkind = 'v' AND EXISTS (
        SELECT FROM pg_catalog.pg_class t, pg_catalog.pg_roles o
        WHERE t.oid = ANY (used.oids) AND t.relrowsecurity AND o.oid = c.relowner AND NOT o.rolsuper AND NOT o.rolbypassrls
          AND (t.relforcerowsecurity OR NOT pg_catalog.pg_has_role(o.oid, t.relowner, 'USAGE'))))
    FROM pg_catalog.pg_rewrite w, LATERAL (
      SELECT ARRAY(SELECT found[1]::oid FROM pg_catalog.regexp_matches(w.ev_action::text, ':relid ([1-9][0-9]*)', 'g') found) AS oids
      OFFSET 0) used
    WHERE w.ev_class = c.oid AND w.ev_type = '1' AND c.oid >= 16384),
  'key', (SELECT i.indkey[0:i.indnkeyatts - 1] FROM pg_catalog.pg_index i WHERE i.indrelid = c.oid AND i.indisprimary AND i.indimmediate),
  'relatives', ARRAY(
    SELECT (SELECT pg_catalog.json_build_object('name', relative.relname, 'is_below', k.is_below,
              'schema', relative.relnamespace::pg_catalog.regnamespace)
            FROM pg_catalog.pg_class relative WHERE relative.oid = k.oid)
    FROM related k WHERE k.origin = c.oid AND k.oid <> c.oid),
  'columns', ARRAY(
    SELECT pg_catalog.json_build_object(
      'number', a.attnum, 'name', a.attname, 'sql_type', pg_catalog.format_type(a.atttypid, a.atttypmod),
      'type_oid', base.oid::int8, 'type_name', pg_catalog.ltrim(base.typname, '_'), 'category', base.typcategory,
      'is_readable', pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT'),
      'is_credential', {is_credential},
      'inputs', ARRAY(
        SELECT found[1]::int
        FROM pg_catalog.pg_attrdef d, pg_catalog.regexp_matches(d.adbin::text, ':varattno ([0-9]+)', 'g') found
        WHERE a.attgenerated <> '' AND d.adrelid = c.oid AND d.adnum = a.attnum))
    FROM pg_catalog.pg_attribute a, LATERAL (
      WITH RECURSIVE beneath(oid) AS (
        SELECT a.atttypid
        UNION ALL
        SELECT (SELECT t.typbasetype FROM pg_catalog.pg_type t WHERE t.oid = b.oid) FROM beneath b WHERE b.oid <> 0)
      SELECT t.* FROM beneath b, LATERAL (
        SELECT t.oid, t.typname, t.typcategory FROM pg_catalog.pg_type t WHERE t.oid = b.oid AND t.typtype <> 'd' OFFSET 0) t) base
    WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum))
FROM pg_catalog.pg_class c WHERE c.oid = ANY (ARRAY(SELECT oid FROM reached))
