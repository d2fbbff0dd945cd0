{#- A CTE of the relations that are surveyed. A partition is one only if a foreign key points at it. -#}
mapped AS (
  SELECT c.oid, c.relname, c.relnamespace, c.relkind, c.reltuples, c.relpages FROM pg_class c
  WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm')
    AND (NOT c.relispartition OR c.oid IN (SELECT confrelid FROM pg_constraint WHERE contype = 'f' AND conparentid = 0))
    AND (c.relnamespace IN (
      SELECT n.oid FROM pg_namespace n WHERE {% include "../../catalog/sql/is_surveyed_schema.sql" %})) IS TRUE
)
