-- The denied and the redacted columns, those that may be made from one, and every column of a view that reads a denied table.
WITH RECURSIVE found(relid, attnum) AS (
  SELECT relid, attnum FROM {protected_columns} p WHERE mask IN ('denied', 'redact')
  UNION
  SELECT relid, attnum FROM {hidden_columns} h
  UNION
  SELECT a.attrelid, a.attnum FROM pg_catalog.pg_depend d
  JOIN pg_catalog.pg_rewrite w ON d.classid = 'pg_catalog.pg_rewrite'::pg_catalog.regclass AND w.oid = d.objid AND w.ev_type = '1'
  JOIN pg_catalog.pg_attribute a ON a.attrelid = w.ev_class AND a.attnum > 0
  WHERE d.refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND d.refobjid IN {hidden_tables}
  UNION
  SELECT made.* FROM found f, LATERAL (
    SELECT d.adrelid, d.adnum FROM pg_catalog.pg_attrdef d
    WHERE d.adrelid = f.relid AND pg_catalog.strpos(d.adbin::text, ':varattno ' || f.attnum || ' ') > 0
    UNION ALL
    -- Of a view that uses one, the columns that copy it, and all that are computed.
    SELECT a.attrelid, a.attnum FROM pg_catalog.pg_depend d
    JOIN pg_catalog.pg_rewrite w ON d.classid = 'pg_catalog.pg_rewrite'::pg_catalog.regclass AND w.oid = d.objid AND w.ev_type = '1'
    JOIN pg_catalog.pg_attribute a ON a.attrelid = w.ev_class AND a.attnum > 0
    WHERE d.refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND d.refobjid = f.relid AND w.ev_class <> f.relid
      AND (d.refobjsubid = f.attnum OR pg_catalog.strpos(w.ev_action::text, ':varattno 0 ') > 0)
      AND w.ev_action::text ~ (':resno ' || a.attnum || ' :resname (\\.|[^ ])+ :ressortgroupref [0-9]+ '
        || ':resorigtbl (0|' || f.relid || ' :resorigcol (0|' || f.attnum || ')) ')) made)
SELECT a.attrelid AS relid, a.attnum
FROM found
JOIN pg_catalog.pg_attribute a ON a.attrelid = found.relid AND a.attnum = found.attnum
JOIN pg_catalog.pg_class c ON c.oid = a.attrelid AND c.relkind IN ('r', 'p', 'f', 'v', 'm')
JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
WHERE NOT {is_revealed}
