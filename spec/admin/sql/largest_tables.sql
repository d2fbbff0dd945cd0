{#- A CTE of the tables worth measuring. Measuring opens every table and index, which takes seconds for
    thousands. So statistics choose them, with a wide margin for being stale: the pages last counted, and
    100 bytes for each row or 2,000 for each out-of-line chunk written since. -#}
subjects AS (
  SELECT * FROM pg_class WHERE oid = ANY (ARRAY(
    SELECT root
    FROM (
      SELECT CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid ELSE c.oid END AS root,
        current_setting('block_size')::bigint * (c.relpages::bigint
          + coalesce((SELECT t.relpages FROM pg_class t WHERE t.oid = c.reltoastrelid), 0)
          + (SELECT coalesce(sum(x.relpages), 0) FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
             WHERE i.indrelid = c.oid))
        + 100 * (pg_stat_get_ins_since_vacuum(c.oid) + pg_stat_get_dead_tuples(c.oid))
        + 2000 * pg_stat_get_ins_since_vacuum(c.reltoastrelid) {% if has_extension("citus") %}
          -- A shell has no statistics to go by.
          + CASE WHEN c.oid IN (SELECT logicalrelid FROM pg_dist_partition) THEN 1e15 ELSE 0 END
        {% endif %} AS bytes
      FROM pg_class c WHERE c.relkind IN ('r', 'm')
    ) stored
    WHERE (SELECT {% include "../../catalog/sql/is_surveyed_schema.sql" %}
           FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = root)
    GROUP BY root
    ORDER BY sum(bytes) DESC
    LIMIT {{ limit }} + 500{% if has_extension("citus") %} + (SELECT count(*) FROM pg_dist_partition){% endif %}))
)
