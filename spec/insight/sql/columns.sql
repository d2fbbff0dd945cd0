{#- CTEs. `columns` holds the columns of the `table` argument, with what the role may do with each. -#}
{% include "protected.sql" %},
columns AS (
  SELECT a.attnum, a.attname, a.atttypid, a.atttypmod, has_column_privilege(a.attrelid, a.attnum, 'SELECT') AS readable,
    (a.attrelid, a.attnum) IN (SELECT relid, attnum FROM protected) AS masked
  FROM pg_attribute a WHERE a.attrelid = {{ table.oid }} AND a.attnum > 0 AND NOT a.attisdropped
)
