-- Each column that a rule or its name protects, and as `derived` each that may be computed from one:
-- a generated column, a key of an index on expressions, and every column of a view that uses one.
(WITH RECURSIVE ruled AS MATERIALIZED (
  SELECT a.attrelid, a.attnum, coalesce(a.mask, 'credential') AS mask FROM {ruled_columns} a
  WHERE a.mask IS NOT NULL OR {is_credential}
    AND (SELECT c.relkind IN ('r', 'p', 'f', 'v', 'm') FROM pg_catalog.pg_class c WHERE c.oid = a.attrelid)),
spread(relid, attnum, mask) AS (
  SELECT * FROM ruled WHERE mask <> 'revealed'
  UNION
  SELECT a.attrelid, a.attnum, 'denied' FROM pg_catalog.pg_attribute a
  WHERE a.attrelid = ANY (ARRAY(SELECT oid FROM {hidden_tables} hidden)) AND a.attnum > 0
  UNION
  SELECT a.attrelid, a.attnum, 'derived' FROM spread s, LATERAL (
    SELECT d.adrelid AS relid, d.adnum AS attnum FROM pg_catalog.pg_attrdef d
    WHERE d.adrelid = s.relid AND pg_catalog.strpos(d.adbin::text, ':varattno ' || s.attnum || ' ') > 0
    UNION ALL
    SELECT i.indexrelid, NULL FROM pg_catalog.pg_index i
    WHERE i.indrelid = s.relid AND i.indexprs::text ~ (':varattno (0|' || s.attnum || ') ')
    UNION ALL
    SELECT w.ev_class, NULL FROM pg_catalog.pg_rewrite w
    WHERE w.oid = ANY (ARRAY(
        SELECT d.objid FROM pg_catalog.pg_depend d
        WHERE d.refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND d.refobjid = s.relid
          AND d.classid = 'pg_catalog.pg_rewrite'::pg_catalog.regclass
          -- A whole row leaves no trace in pg_depend.
          AND (d.refobjsubid = s.attnum OR (
            SELECT pg_catalog.strpos(user_of.ev_action::text, ':varattno 0 ') > 0
            FROM pg_catalog.pg_rewrite user_of WHERE user_of.oid = d.objid))))
      AND w.ev_type = '1' AND w.ev_class <> s.relid
    UNION ALL
    -- The statistics of a parent are drawn from its children too.
    SELECT i.inhparent, NULL FROM pg_catalog.pg_inherits i
    WHERE i.inhrelid = s.relid AND s.relid IN (SELECT oid FROM {hidden_tables} hidden) OFFSET 0) next,
  LATERAL (
    SELECT a.attrelid, a.attnum FROM pg_catalog.pg_attribute a
    WHERE a.attrelid = next.relid AND a.attnum > 0 AND a.attnum = coalesce(next.attnum, a.attnum) OFFSET 0) a)
SELECT DISTINCT ON (relid, attnum) relid, attnum, mask FROM spread ORDER BY relid, attnum, mask <> 'denied', mask = 'derived')
