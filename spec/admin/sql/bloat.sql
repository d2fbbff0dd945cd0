{#- CTEs: `bloat` has each table's wasted share: the larger of its share of dead rows and the share of its pages
    that its rows would not need if packed. The second needs the width of every column, and is too
    coarse for a table of a few pages. A row costs a 24-byte header and a 4-byte pointer and is padded
    to 8 bytes; a page has a 24-byte header. -#}
stored AS (
  SELECT c.oid AS root, 0 AS depth, c.* FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE {% include "../../catalog/sql/is_surveyed_schema.sql" %} AND c.relkind IN ('r', 'm')
),
{% include "../../catalog/sql/counters.sql" %},
bloat AS (
  SELECT c.*, n.nspname, dead_tuples,
    greatest(k.relpages * block, (live_tuples + dead_tuples) * coalesce(row_bytes, 64)) AS heap_bytes,
    greatest(0, dead_tuples::float8 / nullif(live_tuples + dead_tuples, 0),
      CASE WHEN row_bytes IS NOT NULL
        THEN 1 - ceil(k.reltuples / greatest(floor((block - 24) * fill / row_bytes), 1)) / k.relpages END) AS ratio
  FROM counters k JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = c.relnamespace, LATERAL (
    SELECT current_setting('block_size')::float8 AS block,
      k.live AS live_tuples, k.dead AS dead_tuples,
      coalesce(substring(c.reloptions::text FROM '\mfillfactor=(\d+)')::float8, 100) / 100 AS fill,
      CASE WHEN k.relpages >= 8 AND k.reltuples >= 0 THEN (
        SELECT 28 + 8 * ceil(sum((1 - s.null_frac) * s.avg_width) / 8)
        FROM pg_stats s WHERE s.schemaname = n.nspname AND s.tablename = c.relname AND NOT s.inherited
        HAVING count(*) = (
          SELECT count(*) FROM pg_attribute a
          WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated <> 'v')
      ) END AS row_bytes
    OFFSET 0
  ) _
  WHERE k.dead IS NOT NULL
)
