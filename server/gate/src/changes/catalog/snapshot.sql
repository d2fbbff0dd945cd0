-- The objects with a name in $1, what goes with the objects in $2, and the tables around both.
-- $3 follows foreign keys to their end. What would open a table is skipped while it is locked.
WITH RECURSIVE
words AS MATERIALIZED (SELECT unnest($1::text[])::name AS word),
schemas AS MATERIALIZED (
  SELECT oid FROM pg_catalog.pg_namespace
  WHERE nspname = ANY (current_schemas(true)) OR nspname = ANY ($1::text[]::name[]) OR nspname = current_user
),
locks AS MATERIALIZED (
  SELECT l.relation, bool_or(l.mode = 'AccessExclusiveLock') AS is_closed,
    json_agg(json_build_object('pid', l.pid, 'role', a.usename, 'application', nullif(a.application_name, ''),
      'state', a.state, 'seconds', abs(extract(epoch FROM clock_timestamp() - a.xact_start))::int8,
      'mode', l.mode, 'is_queued', NOT l.granted)) AS holders
  FROM pg_catalog.pg_locks l LEFT JOIN pg_catalog.pg_stat_activity a ON a.pid = l.pid
  WHERE l.locktype = 'relation' AND l.mode <> 'SIReadLock' AND l.pid IS DISTINCT FROM pg_backend_pid()
    AND l.database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())
  GROUP BY 1
),
walk(seed, classid, objid, objsubid, needs_cascade) AS (
  SELECT seed, ('pg_catalog.' || (seed ->> 'class'))::regclass::oid, (seed ->> 'oid')::oid, (seed ->> 'part')::int, false
  FROM jsonb_array_elements($2::jsonb) seed
  UNION
  SELECT w.seed, next.classid, next.objid, next.objsubid, w.needs_cascade OR next.is_normal
  FROM walk w, LATERAL (
    SELECT d.classid, d.objid, d.objsubid, d.deptype = 'n' FROM pg_catalog.pg_depend d
    WHERE d.refclassid = w.classid AND d.refobjid = w.objid AND w.objsubid IN (0, d.refobjsubid)
    UNION ALL
    -- A part takes its whole along, as a view's rule takes the view.
    SELECT d.refclassid, d.refobjid, d.refobjsubid, false FROM pg_catalog.pg_depend d
    WHERE d.classid = w.classid AND d.objid = w.objid AND d.objsubid = w.objsubid AND d.deptype IN ('i', 'e')
  ) next(classid, objid, objsubid, is_normal)
),
going AS MATERIALIZED (
  SELECT seed, classid, objid, objsubid, bool_and(needs_cascade) AS needs_cascade,
    CASE classid
      WHEN 'pg_catalog.pg_class'::regclass THEN coalesce((SELECT indrelid FROM pg_catalog.pg_index WHERE indexrelid = objid), objid)
      WHEN 'pg_catalog.pg_constraint'::regclass THEN (SELECT nullif(conrelid, 0) FROM pg_catalog.pg_constraint WHERE oid = objid)
      WHEN 'pg_catalog.pg_trigger'::regclass THEN (SELECT tgrelid FROM pg_catalog.pg_trigger WHERE oid = objid)
      WHEN 'pg_catalog.pg_policy'::regclass THEN (SELECT polrelid FROM pg_catalog.pg_policy WHERE oid = objid)
      WHEN 'pg_catalog.pg_attrdef'::regclass THEN (SELECT adrelid FROM pg_catalog.pg_attrdef WHERE oid = objid)
      WHEN 'pg_catalog.pg_rewrite'::regclass THEN (SELECT ev_class FROM pg_catalog.pg_rewrite WHERE oid = objid)
      WHEN 'pg_catalog.pg_statistic_ext'::regclass THEN (SELECT stxrelid FROM pg_catalog.pg_statistic_ext WHERE oid = objid)
    END AS relation
  FROM walk GROUP BY 1, 2, 3, 4
),
named_types AS MATERIALIZED (
  SELECT oid, typtype, typrelid FROM pg_catalog.pg_type
  WHERE typname = ANY ($1::text[]::name[]) AND typnamespace IN (TABLE schemas)
),
-- A change to a domain or a composite type reaches the tables that use it.
used_types(oid) AS (
  SELECT t.oid FROM named_types t
  WHERE t.typtype = 'd' OR (SELECT relkind FROM pg_catalog.pg_class WHERE oid = t.typrelid) = 'c'
  UNION
  SELECT d.objid FROM used_types t JOIN pg_catalog.pg_depend d
    ON d.refclassid = 'pg_catalog.pg_type'::regclass AND d.refobjid = t.oid AND d.classid = d.refclassid
),
users AS MATERIALIZED (
  SELECT d.objid AS relation, d.objsubid AS attnum FROM used_types t JOIN pg_catalog.pg_depend d
    ON d.refclassid = 'pg_catalog.pg_type'::regclass AND d.refobjid = t.oid AND d.classid = 'pg_catalog.pg_class'::regclass
),
named AS MATERIALIZED (
  SELECT DISTINCT coalesce((SELECT indrelid FROM pg_catalog.pg_index WHERE indexrelid = c.oid), c.oid) AS oid
  FROM pg_catalog.pg_class c
  WHERE c.relname = ANY ($1::text[]::name[]) AND c.relnamespace IN (TABLE schemas)
),
keys AS MATERIALIZED (SELECT conrelid, confrelid FROM pg_catalog.pg_constraint WHERE contype = 'f'),
core(oid) AS (
  TABLE named
  UNION
  SELECT edge.below FROM core JOIN (
    SELECT inhparent, inhrelid FROM pg_catalog.pg_inherits
    UNION ALL SELECT confrelid, conrelid FROM keys WHERE $3
  ) edge(above, below) ON edge.above = core.oid
),
near AS MATERIALIZED (
  TABLE core
  UNION SELECT inhparent FROM pg_catalog.pg_inherits
  WHERE inhrelid IN (TABLE core UNION ALL SELECT relation FROM going)
),
-- Each view that is named, or lies under one, with what it reads.
view_reads(view, source) AS (
  SELECT 0::oid, oid FROM named
  UNION
  SELECT r.ev_class, d.refobjid FROM view_reads JOIN pg_catalog.pg_rewrite r ON r.ev_class = view_reads.source AND r.ev_type = '1'
  JOIN pg_catalog.pg_depend d ON d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.objid = r.oid
    AND d.refclassid = 'pg_catalog.pg_class'::regclass AND d.refobjid <> r.ev_class
),
shown(oid) AS (
  TABLE near
  UNION SELECT confrelid FROM keys WHERE conrelid IN (TABLE near)
  UNION SELECT conrelid FROM keys WHERE confrelid IN (TABLE near)
  UNION SELECT relation FROM going WHERE relation IS NOT NULL
  UNION SELECT relation FROM users
  UNION SELECT source FROM view_reads
  UNION
  SELECT i.inhrelid FROM shown JOIN pg_catalog.pg_inherits i ON i.inhparent = shown.oid
),
columns AS MATERIALIZED (
  SELECT a.attrelid, a.attnum, a.attname, a.attnotnull, a.attgenerated, a.atttypid, a.atttypmod, a.attislocal OR a.attinhcount > 1 AS is_local,
    nullif(a.attcollation, (SELECT typcollation FROM pg_catalog.pg_type WHERE oid = a.atttypid)) AS attcollation
  FROM shown, LATERAL (
    SELECT * FROM pg_catalog.pg_attribute WHERE attrelid = shown.oid AND attnum > 0 AND NOT attisdropped OFFSET 0
  ) a
  WHERE shown.oid IN (TABLE named) OR a.attname IN (TABLE words) OR (a.attrelid, a.attnum) IN (TABLE users)
    OR (a.attrelid, a.attnum) IN (SELECT objid, objsubid FROM going WHERE objsubid > 0)
),
types(oid) AS (
  SELECT oid FROM named_types UNION TABLE used_types UNION SELECT atttypid FROM columns
  UNION
  SELECT inner_type FROM types, pg_catalog.pg_type t, LATERAL (VALUES (t.typbasetype), (t.typelem)) v(inner_type)
  WHERE t.oid = types.oid AND inner_type <> 0
),
-- Each type with each modifier that is in use.
typed AS MATERIALIZED (
  SELECT used.oid, used.typmod, json_build_object(
    'oid', CASE WHEN is_array THEN t.typelem ELSE t.oid END::int8, 'is_array', is_array,
    'modifiers', CASE WHEN used.typmod < 0 THEN '{}'
      WHEN 'interval'::regtype IN (t.oid, t.typelem) THEN array_remove(ARRAY[used.typmod >> 16, used.typmod & 65535], 65535)::text[]
      ELSE coalesce(string_to_array(lower(substring(format_type(t.oid, used.typmod) FROM '\((.*)\)')), ','), '{}') END) AS typed
  FROM (
    SELECT atttypid, atttypmod FROM columns
    UNION SELECT typbasetype, typtypmod FROM pg_catalog.pg_type WHERE oid = ANY (ARRAY(TABLE types))
  ) used(oid, typmod)
  JOIN pg_catalog.pg_type t ON t.oid = used.oid, LATERAL (SELECT t.typcategory = 'A' AND t.typtype = 'b' AND t.typelem <> 0) v(is_array)
),
column_lists AS MATERIALIZED (
  SELECT a.attrelid, json_agg(json_build_object(
    'name', a.attname, 'stored', json_build_array(a.attnum, a.attname, (t.typed ->> 'oid')::int8), 'typed', t.typed,
    'collation', (SELECT collname FROM pg_catalog.pg_collation WHERE oid = a.attcollation),
    'is_not_null', a.attnotnull AND NOT EXISTS (
      SELECT FROM pg_catalog.pg_constraint k
      WHERE k.conrelid = a.attrelid AND k.contype = 'n' AND k.conkey[1] = a.attnum AND NOT k.convalidated),
    'is_local', a.is_local, 'is_composite', (SELECT typtype = 'c' FROM pg_catalog.pg_type WHERE oid = a.atttypid),
    'is_virtual', a.attgenerated = 'v') ORDER BY a.attnum) AS columns
  FROM columns a JOIN typed t ON t.oid = a.atttypid AND t.typmod = a.atttypmod GROUP BY 1
),
relations AS (
  SELECT c.oid, json_build_object(
    'schema', n.nspname, 'name', c.relname, 'kind', c.relkind,
    'rows', CASE
      WHEN c.relkind = 'f' THEN nullif(greatest(c.reltuples, -1), -1)
      WHEN c.relkind NOT IN ('r', 'm') THEN NULL
      WHEN size.pages = 0 AND NOT size.is_guess THEN 0
      WHEN c.reltuples > 0 AND c.relpages > 0 THEN c.reltuples::float8 / c.relpages * size.pages
      WHEN pg_stat_get_live_tuples(c.oid) > 0 THEN pg_stat_get_live_tuples(c.oid)
      WHEN size.pages > 0 THEN size.pages * current_setting('block_size')::int / (
        SELECT 28 + coalesce(sum(CASE WHEN attlen > 0 THEN attlen ELSE 16 END), 0) FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum > 0)
    END::int8,
    'parents', ARRAY(SELECT inhparent::int8 FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid ORDER BY inhseqno),
    'children', ARRAY(SELECT inhrelid::int8 FROM pg_catalog.pg_inherits WHERE inhparent = c.oid
      UNION ALL SELECT oid::int8 FROM pg_catalog.pg_class WHERE c.relkind = 'c' AND reloftype = c.reltype ORDER BY 1),
    'is_default_partition', c.relpartbound::text LIKE '%:is_default true%',
    'partition_key', (SELECT attname FROM pg_catalog.pg_partitioned_table p JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum = p.partattrs[0]
      WHERE p.partrelid = c.oid AND p.partnatts = 1),
    -- Only the empty shell of a table of Citus is here.
    'is_distributed', c.relhastriggers AND EXISTS (SELECT FROM pg_catalog.pg_trigger
      WHERE tgrelid = c.oid AND (SELECT proname FROM pg_catalog.pg_proc WHERE oid = tgfoid) = 'citus_truncate_trigger'),
    'is_unlogged', c.relpersistence = 'u', 'is_unpopulated', NOT c.relispopulated,
    'tablespace', (SELECT spcname FROM pg_catalog.pg_tablespace WHERE oid = coalesce(nullif(c.reltablespace, 0),
      (SELECT dattablespace FROM pg_catalog.pg_database WHERE datname = current_database()))),
    'access_method', (SELECT amname FROM pg_catalog.pg_am WHERE oid = c.relam),
    'is_countable', has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
      AND has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE') AND NOT row_security_active(c.oid),
    'reads', ARRAY(SELECT source::int8 FROM view_reads WHERE c.relkind IN ('v', 'm') AND view = c.oid),
    'has_row_triggers', c.relkind = 'p' AND EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND tgtype & 1 = 1),
    'holders', l.holders, 'columns', column_lists.columns,
    'constraints', (
      SELECT json_agg(json_build_object(
        'oid', k.oid::int8, 'name', k.conname, 'kind', k.contype, 'is_valid', k.convalidated, 'is_inheritable', NOT k.connoinherit,
        'columns', ARRAY(SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum = ANY (k.conkey)),
        'references', nullif(k.confrelid, 0)::int8,
        'referenced_columns', ARRAY(SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = k.confrelid AND attnum = ANY (k.confkey)),
        'check', CASE WHEN l.is_closed IS NOT TRUE THEN pg_get_expr(k.conbin, c.oid) END))
      FROM pg_catalog.pg_constraint k WHERE k.conrelid = c.oid AND (is_near OR k.contype = 'f')),
    'indexes', (
      SELECT json_agg(json_build_object(
        'oid', x.oid::int8, 'name', x.relname, 'is_unique', i.indisunique, 'is_plain', i.indexprs IS NULL AND i.indpred IS NULL,
        'is_attached', x.relispartition, 'tablespace', (SELECT spcname FROM pg_catalog.pg_tablespace WHERE oid = x.reltablespace),
        'classed', ARRAY(SELECT attname FROM generate_series(0, i.indnkeyatts - 1) n
          JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum = i.indkey[n]
          JOIN pg_catalog.pg_opclass o ON o.oid = i.indclass[n] AND NOT o.opcdefault),
        'method', (SELECT amname FROM pg_catalog.pg_am WHERE oid = x.relam),
        'keys', ARRAY(SELECT (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND attnum = i.indkey[n])
          FROM generate_series(0, i.indnkeyatts - 1) n WHERE i.indkey[n] <> 0),
        'columns', ARRAY(SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = c.oid AND (attnum = ANY (i.indkey) OR attnum IN (
          SELECT refobjsubid FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_class'::regclass AND objid = x.oid AND refobjid = c.oid))),
        'holders', (SELECT holders FROM locks WHERE relation = x.oid)))
      FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class x ON x.oid = i.indexrelid WHERE is_near AND i.indrelid = c.oid)
  ) AS facts
  FROM pg_catalog.pg_class c
  JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  LEFT JOIN locks l ON l.relation = c.oid
  LEFT JOIN column_lists ON column_lists.attrelid = c.oid,
  LATERAL (SELECT c.oid IN (TABLE near) OFFSET 0) v(is_near),
  LATERAL (
    SELECT l.is_closed IS TRUE, CASE WHEN l.is_closed OR c.relkind NOT IN ('r', 'm') THEN c.relpages
      ELSE pg_relation_size(c.oid) / current_setting('block_size')::int END OFFSET 0
  ) size(is_guess, pages)
  WHERE c.oid = ANY (ARRAY(TABLE shown)) AND c.relkind NOT IN ('t', 'i', 'I')
)
SELECT json_strip_nulls(json_build_object(
  'version', current_setting('server_version_num')::int / 10000, 'minor_version', current_setting('server_version_num')::int % 10000,
  'role', current_user,
  'search_path', current_schemas(false), 'time_zone', current_setting('TimeZone'),
  'relations', (SELECT coalesce(json_object_agg(oid, facts), '{}') FROM relations),
  'types', (
    SELECT coalesce(json_object_agg(t.oid, json_build_object(
      'schema', (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = t.typnamespace), 'name', t.typname,
      'element', CASE WHEN t.typcategory = 'A' AND t.typtype = 'b' THEN nullif(t.typelem, 0)::int8 END,
      'base', (SELECT typed FROM typed WHERE oid = t.typbasetype AND typmod = t.typtypmod),
      'constraints', ARRAY(SELECT conname::text FROM pg_catalog.pg_constraint WHERE contypid = t.oid AND contype = 'c' UNION ALL SELECT '' WHERE t.typnotnull),
      'has_default', t.typdefaultbin IS NOT NULL,
      'has_volatile_default', t.typdefaultbin IS NOT NULL AND EXISTS (
        SELECT FROM pg_catalog.pg_proc WHERE provolatile = 'v'
          AND oid = ANY (ARRAY(SELECT (regexp_matches(t.typdefaultbin::text, ':funcid (\d+)', 'g'))[1]::oid))))), '{}')
    FROM pg_catalog.pg_type t WHERE t.oid = ANY (ARRAY(TABLE types))),
  'functions', ARRAY(
    SELECT json_build_object(
      'oid', p.oid::int8, 'schema', (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = p.pronamespace), 'name', p.proname,
      'fewest_arguments', p.pronargs - p.pronargdefaults, 'most_arguments', CASE WHEN p.provariadic = 0 THEN p.pronargs END,
      'arguments', ARRAY(SELECT (SELECT CASE WHEN typcategory = 'A' AND typtype = 'b' THEN typelem ELSE oid END::int8 FROM pg_catalog.pg_type WHERE oid = own)
        FROM unnest(p.proargtypes) own),
      -- Up to PostgreSQL 14, AT TIME ZONE is volatile for a time of day alone.
      'is_volatile', p.provolatile = 'v' AND (p.proname <> 'timezone' OR $1::text[] && '{timetz,SVFOP_CURRENT_TIME}'),
      'is_aggregate', p.prokind <> 'f' OR p.proretset,
      'body', CASE WHEN p.provolatile = 'v' AND NOT p.prosecdef AND NOT p.proretset AND p.proconfig IS NULL
        AND p.prolang = (SELECT oid FROM pg_catalog.pg_language WHERE lanname = 'sql') THEN
        CASE WHEN p.prosqlbody IS NULL THEN p.prosrc
          -- To print a body that reads a table would lock the table, and such a body is never inlined.
          WHEN p.prosqlbody::text NOT LIKE '%:relid %' THEN regexp_replace(pg_get_function_sqlbody(p.oid), '^RETURN', 'SELECT') END END)
    FROM pg_catalog.pg_proc p WHERE p.proname = ANY ($1::text[]::name[]) AND p.pronamespace IN (TABLE schemas)),
  'volatile_operators', ARRAY(SELECT oprname FROM pg_catalog.pg_operator
    WHERE oprname = ANY ($1::text[]::name[]) AND oid >= 16384 AND (SELECT provolatile = 'v' FROM pg_catalog.pg_proc WHERE oid = oprcode)),
  'binary_casts', ARRAY(SELECT json_build_array(castsource::int8, casttarget::int8) FROM pg_catalog.pg_cast
    WHERE castmethod = 'b' AND castsource IN (TABLE types) AND casttarget IN (TABLE types)),
  'named', ARRAY(
    SELECT json_build_object('address', json_build_object('class', class, 'oid', oid::int8, 'part', 0), 'name', name, 'table', relation::int8)
    FROM (
      SELECT 'pg_namespace', oid, nspname, NULL::oid FROM pg_catalog.pg_namespace
      UNION ALL SELECT 'pg_extension', oid, extname, NULL FROM pg_catalog.pg_extension
      UNION ALL SELECT 'pg_statistic_ext', oid, stxname, NULL FROM pg_catalog.pg_statistic_ext WHERE stxnamespace IN (TABLE schemas)
      UNION ALL SELECT 'pg_trigger', oid, tgname, tgrelid FROM pg_catalog.pg_trigger WHERE tgrelid = ANY (ARRAY(TABLE named))
      UNION ALL SELECT 'pg_policy', oid, polname, polrelid FROM pg_catalog.pg_policy WHERE polrelid = ANY (ARRAY(TABLE named))
      UNION ALL SELECT 'pg_rewrite', oid, rulename, ev_class FROM pg_catalog.pg_rewrite WHERE ev_class = ANY (ARRAY(TABLE named))
    ) object(class, oid, name, relation) WHERE name = ANY ($1::text[]::name[])),
  'going', ARRAY(
    SELECT json_build_object(
      'seed', seed, 'address', json_build_object('class', (SELECT relname FROM pg_catalog.pg_class WHERE oid = g.classid), 'oid', objid::int8, 'part', objsubid),
      'needs_cascade', needs_cascade, 'table', relation::int8, 'schema', (parse_ident(object.schema))[1],
      'description', CASE WHEN NOT EXISTS (
        SELECT FROM pg_catalog.pg_depend d WHERE (d.classid, d.objid, d.objsubid) = (g.classid, g.objid, g.objsubid) AND d.deptype IN ('i', 'e'))
        THEN object.type || ' ' || object.identity END)
    FROM going g, pg_identify_object(classid, objid, objsubid) object
    WHERE object.schema IS DISTINCT FROM 'pg_toast' ORDER BY object.type <> 'table', object.type, object.identity)
))
