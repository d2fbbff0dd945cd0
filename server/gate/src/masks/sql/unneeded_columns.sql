-- The denied and the redacted columns, and every column of a view that reads a denied table.
SELECT a.attrelid AS relid, a.attnum
FROM (
  SELECT relid, attnum FROM {protected_columns} p WHERE mask IN ('denied', 'redact')
  UNION
  SELECT relid, attnum FROM {hidden_columns} h
  UNION
  SELECT w.ev_class, NULL FROM pg_catalog.pg_depend d
  JOIN pg_catalog.pg_rewrite w ON d.classid = 'pg_catalog.pg_rewrite'::pg_catalog.regclass AND w.oid = d.objid AND w.ev_type = '1'
  WHERE d.refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND d.refobjid IN {hidden_tables}) found
JOIN pg_catalog.pg_attribute a ON a.attrelid = found.relid AND a.attnum > 0 AND a.attnum = coalesce(found.attnum, a.attnum)
JOIN pg_catalog.pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p', 'f', 'v', 'm')
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE NOT {is_revealed}
