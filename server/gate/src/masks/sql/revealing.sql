-- Each object whose definition names a denied table or column.
(SELECT d.classid, d.objid
 FROM (SELECT oid, NULL::int2 FROM {hidden_tables} t UNION ALL SELECT * FROM {hidden_columns} c) hidden(relid, attnum),
 LATERAL (
  SELECT d.classid, d.objid FROM pg_catalog.pg_depend d
  WHERE d.refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND d.refobjid = hidden.relid
    AND d.refobjsubid = coalesce(hidden.attnum, d.refobjsubid) AND d.objsubid = 0
  UNION ALL
  SELECT 'pg_catalog.pg_class'::pg_catalog.regclass, i.indexrelid FROM pg_catalog.pg_index i
  WHERE i.indrelid = hidden.relid AND (hidden.attnum IS NULL OR hidden.attnum = ANY (i.indkey)) OFFSET 0) d)
