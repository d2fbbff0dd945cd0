{#- CTEs over `members`: the rows and bytes of each root. The bytes are null when it stores nothing here.
    The size functions would wait for a locked table, so its page counts stand in. -#}
{% include "locked.sql" %},
measures AS MATERIALIZED (
  SELECT root, {% include "row_estimate.sql" %} AS approx_rows,
    count(*) FILTER (WHERE depth > 0) AS partition_count, sum(CASE WHEN relpages < 0 THEN 0 ELSE relpages END)::bigint AS pages,
    sum(table_bytes)::bigint AS table_bytes, sum(index_bytes)::bigint AS index_bytes,
    sum(table_bytes + index_bytes)::bigint AS total_bytes
  FROM (
    SELECT m.*,
      CASE WHEN m.relkind NOT IN ('r', 'm') THEN NULL WHEN is_sharded THEN sharded_table_bytes
        WHEN m.oid NOT IN (SELECT oid FROM locked) THEN pg_table_size(m.oid)
        ELSE current_setting('block_size')::bigint * (
          SELECT c.relpages::bigint + coalesce(t.relpages, 0)
          FROM pg_class c LEFT JOIN pg_class t ON t.oid = c.reltoastrelid WHERE c.oid = m.oid)
      END AS table_bytes,
      CASE WHEN m.relkind NOT IN ('r', 'm') THEN NULL WHEN is_sharded THEN sharded_index_bytes
        WHEN m.oid NOT IN (SELECT oid FROM locked) THEN pg_indexes_size(m.oid)
        ELSE current_setting('block_size')::bigint * (
          SELECT coalesce(sum(c.relpages), 0)
          FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid WHERE i.indrelid = m.oid)
      END AS index_bytes
    FROM members m
  ) m
  GROUP BY root
)
