-- Whether the row `s` of pg_stats is surely about nothing protected: a table's plain column, or an
-- expression of an index on such columns.
(SELECT CASE WHEN c.relkind IN ('r', 'p', 'f') THEN {a_is_plain} ELSE (
   SELECT t.relkind IN ('r', 'p') AND NOT EXISTS (
     SELECT FROM pg_catalog.pg_attribute b
     WHERE b.attrelid = t.oid AND b.attnum > 0 AND NOT ({b_is_plain})
       AND i.indexprs::text ~ (':varattno (0|' || b.attnum || ') '))
   FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class t ON t.oid = i.indrelid WHERE i.indexrelid = c.oid) END
 FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attname = s.attname
 WHERE c.relname = s.tablename AND c.relnamespace = (SELECT n.oid FROM pg_catalog.pg_namespace n WHERE n.nspname = s.schemaname))
