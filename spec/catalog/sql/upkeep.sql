{#- A CTE over `members`: the statistics counters of each root, summed over its partitions. -#}
upkeep AS (
  SELECT root,
    CASE WHEN {% include "counts_others.sql" %} THEN NULL
      ELSE sum(live * (relkind <> 'p')::int)::bigint END AS live_tuples,
    CASE WHEN {% include "counts_others.sql" %} THEN NULL
      ELSE sum(dead * (relkind <> 'p')::int)::bigint END AS dead_tuples,
    sum(vacuum_count)::bigint AS vacuum_count, sum(autovacuum_count)::bigint AS autovacuum_count,
    max(last_vacuum) AS last_vacuum, max(last_autovacuum) AS last_autovacuum,
    max(last_analyze) AS last_analyze, max(last_autoanalyze) AS last_autoanalyze
  FROM members
  GROUP BY root
)
