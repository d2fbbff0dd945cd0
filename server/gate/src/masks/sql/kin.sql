-- Changes when a relation in the array {related} gets another name, parent or child.
pg_catalog.hashtextextended(ARRAY(
  SELECT pg_catalog.concat_ws(' ', c.oid, c.relname, c.relnamespace::pg_catalog.regnamespace,
    ARRAY(SELECT i.inhparent FROM pg_catalog.pg_inherits i WHERE i.inhrelid = c.oid ORDER BY 1),
    CASE WHEN c.relhassubclass THEN ARRAY(SELECT i.inhrelid FROM pg_catalog.pg_inherits i WHERE i.inhparent = c.oid ORDER BY 1) END)
  FROM pg_catalog.pg_class c WHERE c.oid = ANY ({related}) ORDER BY c.oid)::text, 0)
