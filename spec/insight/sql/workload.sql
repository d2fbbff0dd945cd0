{#- A CTE of the recorded statements that may read a user's table. It needs pg_stat_statements. -#}
workload AS (
  SELECT query, sum(total_exec_time) AS total_ms, sum(calls)::bigint AS calls
  FROM {{ extension_schema("pg_stat_statements") }}.pg_stat_statements
  WHERE {% include "../../admin/sql/is_workload.sql" %}
    AND query ~* '\m(from|update)\M'
    -- Catalog queries and utility statements would crowd out the rest.
    AND query !~* '\m(pg_catalog\.pg_|information_schema\.|(from|join)\s+pg_)|^\s*(explain|create|alter|grant|do|copy|prepare)\M'
  GROUP BY query
)
