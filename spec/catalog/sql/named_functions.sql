{#- The functions that `function` names. As in SQL, a name that is not quoted may be in any case, and a qualified one
    is found off the search path. An argument list after the name is ignored. -#}
asked AS (
  SELECT name, CASE WHEN strpos(name, '"') = 0 THEN lower(name) END AS folded
  FROM btrim(regexp_replace({{ function }}::text, '\([^"]*\)$', '')) name
),
named AS (
  SELECT p.oid
  FROM asked, pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
  WHERE (p.proname::text = name OR quote_ident(p.proname) IN (name, folded) OR format('"%s"', p.proname) = name)
      AND {% include "is_listed_schema.sql" %}
    OR format('%I.%I', n.nspname, p.proname) IN (name, folded) AND {{ allowed_schema("n.nspname") }}
      {% if schema %}AND n.oid = {{ schema.oid }}{% endif %}
)
