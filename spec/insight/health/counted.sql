{#- CTEs: `counted` has the statistics of those tables that hold rows. -#}
{% include "tables.sql" %},
stored AS NOT MATERIALIZED (SELECT oid AS root, 0 AS depth, * FROM tables WHERE relkind <> 'p'),
{% include "../../catalog/sql/counters.sql" %},
counted AS NOT MATERIALIZED (
  SELECT k.*, (SELECT name FROM tables WHERE oid = k.oid) AS name FROM counters k
)
