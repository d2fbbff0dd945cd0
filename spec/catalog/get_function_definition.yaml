name: get_function_definition
description: The SQL that creates a function, procedure or aggregate, for every overload of the name.
toolsets: [cloudberry]
format: json
settings: { lock_timeout: 2s }
params:
  schema: { type: schema, optional: true, doc: "Default: the search path." }
  function: { type: string, min_length: 1, max_length: 300, aliases: [function_name] }
  offset: { type: integer, default: 0, min: 0, doc: Rows of a long result to skip. }
sections:
  sought:
    show: none
    sql: |
      SELECT {% if schema %}format('in the schema `%s`', {{ schema.name }}::text){% else %}'on the search path'{% endif %}
        AS place /* pgwright */
  found:
    show: none
    sql: WITH {% include "sql/named_functions.sql" %} SELECT FROM named
    expect:
      min: 1
      error: object_not_found
      else: there is no function `{{ function }}` {{ sought.place }}
      hint: Call list_functions for the functions.
      # The same name in another schema is a better guess than any other.
      nearest:
        function: |
          WITH known AS (
            SELECT n.nspname, p.proname, p.proname = {{ function }}::text AS is_same
            FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
            WHERE n.nspname NOT IN ('pg_catalog', 'information_schema') AND {{ allowed_schema("n.nspname") }}
          )
          SELECT DISTINCT CASE WHEN is_same THEN format('%I.%I', nspname, proname) ELSE proname END
          FROM known WHERE is_same OR NOT EXISTS (SELECT FROM known WHERE is_same)
  definition:
    show: code
    sql: |
      WITH {% include "sql/hidden.sql" %},
      {% include "sql/named_functions.sql" %},
      definitions AS (
        SELECT n.nspname, p.proargtypes,
          CASE WHEN ('pg_proc'::regclass, p.oid) IN (SELECT * FROM revealing)
            THEN format('-- Left out: %I names a table that the schema policy hides.', p.proname)
            WHEN p.prokind = 'a' THEN ({% include "sql/aggregate_definition.sql" %})
            ELSE rtrim(pg_get_functiondef(p.oid), E'\n') || ';' END AS definition
        FROM named JOIN pg_proc p USING (oid) JOIN pg_namespace n ON n.oid = p.pronamespace
      ),
      lines AS (
        SELECT row_number() OVER (ORDER BY nspname, proargtypes, place) AS place, line
        FROM definitions, string_to_table(definition, E'\n') WITH ORDINALITY _ (line, place)
      ),
      {% include "sql/pieces.sql" %}
      SELECT piece AS definition FROM pieces ORDER BY place OFFSET {{ offset }}
    columns:
      definition: { type: text, doc: A long text continues in further rows. }
examples:
  - args: { function: order_total }
    contains: [CREATE OR REPLACE FUNCTION public.order_total(order_id integer)]
  - args: { function: order_totl }
    error: object_not_found
