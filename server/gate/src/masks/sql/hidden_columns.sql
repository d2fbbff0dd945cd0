-- Each denied column, and the columns of its name in the views that read it.
(WITH RECURSIVE hidden(relid, attnum, attname) AS (
  SELECT attrelid, attnum, attname FROM {denied_columns} ruled WHERE mask = 'denied'
  UNION
  SELECT next.* FROM hidden h, LATERAL (
    SELECT a.attrelid, a.attnum, a.attname
    FROM pg_catalog.pg_depend d
    JOIN pg_catalog.pg_rewrite w ON d.classid = 'pg_catalog.pg_rewrite'::pg_catalog.regclass AND w.oid = d.objid
    JOIN pg_catalog.pg_attribute a ON a.attrelid = w.ev_class AND a.attname = h.attname
    WHERE d.refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND d.refobjid = h.relid AND d.refobjsubid = h.attnum
      AND w.ev_type = '1' OFFSET 0) next)
SELECT relid, attnum FROM hidden)
