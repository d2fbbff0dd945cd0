{#- A condition on pg_namespace `n`. The prefix `pg_` is reserved, so no user's schema has it. -#}
(starts_with(n.nspname, 'pg_') OR n.nspname = 'information_schema'
  {%- if server.cloudberry %} OR n.nspname = 'gp_toolkit'{% endif %}
  {%- if has_extension("citus_columnar") %} OR n.nspname IN ('columnar', 'columnar_internal'){% endif %})
