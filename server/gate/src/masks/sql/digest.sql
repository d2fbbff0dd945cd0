-- Changes when a relation in {defined} is defined anew, or one in {related} gets another name or relative.
(SELECT pg_catalog.hashtextextended(ARRAY(
  SELECT pg_catalog.concat_ws(' ', c.oid, c.relname, c.relnamespace::pg_catalog.regnamespace,
    CASE WHEN c.oid = ANY (sets.defined) THEN ROW(c.relowner, c.reloptions, c.relrowsecurity, c.relforcerowsecurity,
      ARRAY(SELECT ROW(a.attname, a.atttypid, a.attgenerated) FROM pg_catalog.pg_attribute a
            WHERE a.attrelid = c.oid AND a.attnum > 0 ORDER BY a.attnum),
      CASE WHEN c.relhasrules THEN ARRAY(SELECT w.xmin FROM pg_catalog.pg_rewrite w WHERE w.ev_class = c.oid AND w.ev_type = '1')
        ELSE ARRAY(SELECT d.xmin FROM pg_catalog.pg_attrdef d WHERE d.adrelid = c.oid ORDER BY d.adnum) END) END,
    CASE WHEN c.oid = ANY (sets.related) THEN ROW(
      ARRAY(SELECT i.inhparent FROM pg_catalog.pg_inherits i WHERE i.inhrelid = c.oid ORDER BY 1),
      CASE WHEN c.relhassubclass THEN ARRAY(SELECT i.inhrelid FROM pg_catalog.pg_inherits i WHERE i.inhparent = c.oid ORDER BY 1) END) END)
  FROM pg_catalog.pg_class c WHERE c.oid = ANY (sets.defined || sets.related) ORDER BY c.oid)::text, 0)
 FROM (SELECT {defined} AS defined, {related} AS related OFFSET 0) sets)
