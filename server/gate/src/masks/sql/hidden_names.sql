-- Each hidden schema's name, and each name that only hidden tables, views or columns have.
(SELECT nspname::text AS name FROM {hidden_schemas} s
 UNION ALL
 SELECT c.relname::text FROM pg_catalog.pg_class c WHERE {hides_anything}
 GROUP BY c.relname HAVING pg_catalog.bool_and(c.oid IN {unseen_tables})
 UNION ALL
 SELECT a.attname::text FROM pg_catalog.pg_attribute a
 WHERE a.attnum > 0 AND {may_be_denied} AND (SELECT c.relkind IN ('r', 'p', 'f') FROM pg_catalog.pg_class c WHERE c.oid = a.attrelid)
 GROUP BY a.attname HAVING pg_catalog.bool_and((a.attrelid, a.attnum) IN {hidden_columns}))
