{#- A CTE over `members`: the statistics counters of each root, summed over its partitions. -#}
upkeep AS (
  SELECT root,
    CASE WHEN {% include "counts_others.sql" %} THEN NULL
      ELSE coalesce(sum(pg_stat_get_live_tuples(oid)) FILTER (WHERE relkind <> 'p'), 0)::bigint END AS live_tuples,
    CASE WHEN {% include "counts_others.sql" %} THEN NULL
      ELSE coalesce(sum(pg_stat_get_dead_tuples(oid)) FILTER (WHERE relkind <> 'p'), 0)::bigint END AS dead_tuples,
    sum(pg_stat_get_vacuum_count(oid))::bigint AS vacuum_count,
    sum(pg_stat_get_autovacuum_count(oid))::bigint AS autovacuum_count,
    max(pg_stat_get_last_vacuum_time(oid)) AS last_vacuum,
    max(pg_stat_get_last_autovacuum_time(oid)) AS last_autovacuum,
    max(pg_stat_get_last_analyze_time(oid)) AS last_analyze,
    max(pg_stat_get_last_autoanalyze_time(oid)) AS last_autoanalyze
  FROM members
  GROUP BY root
)
