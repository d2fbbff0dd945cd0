DECLARE
  reader name := {role};
  each_table record;
BEGIN
  SET LOCAL jit TO off;
  FOR each_table IN
    WITH unneeded AS ({unneeded})
    SELECT a.attrelid::regclass AS name, string_agg(quote_ident(a.attname), ', ' ORDER BY a.attnum)
      FILTER (WHERE (a.attrelid, a.attnum) NOT IN (TABLE unneeded)) AS columns
    FROM pg_catalog.pg_attribute a
    WHERE a.attrelid IN (SELECT relid FROM unneeded) AND a.attnum > 0 AND NOT a.attisdropped
      AND has_any_column_privilege(reader, a.attrelid, 'SELECT')
    GROUP BY a.attrelid
  LOOP
    EXECUTE format('REVOKE SELECT ON %s FROM %I', each_table.name, reader);
    IF each_table.columns IS NOT NULL THEN
      EXECUTE format('GRANT SELECT (%s) ON %s TO %I', each_table.columns, each_table.name, reader);
    END IF;
  END LOOP;
END
