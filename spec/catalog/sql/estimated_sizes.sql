{#- A notice over the CTEs `subjects` and `locked`, for the sizes that measures.sql could not measure. -#}
(SELECT format('Another session has locked %s, so its size is an estimate from the last ANALYZE.',
  s.oid::regclass) AS notice
FROM subjects s
WHERE s.oid IN (SELECT oid FROM locked UNION SELECT a.relid FROM locked, pg_partition_ancestors(locked.oid) a)
LIMIT 5)
{% if has_extension("citus") %}UNION ALL {% include "silent_nodes.sql" %}{% endif %}
