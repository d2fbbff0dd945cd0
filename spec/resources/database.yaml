name: database_schemas
kind: resource
uri: postgres://schemas
description: The names of the schemas that this connection may use.
toolsets: [default, admin, cloudberry]
format: json
sql: |
  WITH {% include "usable_schemas.sql" %}
  SELECT to_json(ARRAY(SELECT nspname FROM schemas ORDER BY nspname)) AS schemas
---
name: database_info
kind: resource
uri: postgres://database/info
description: The server's version, the database's size and its number of tables, not counting partitions.
toolsets: [default, admin, cloudberry]
format: json
sql: |
  WITH {% include "usable_schemas.sql" %}
  SELECT json_build_object('Version', version(), 'Size', pg_size_pretty(
    {% if has_extension("citus") %}(
      SELECT CASE WHEN bool_and(success) THEN sum(CASE WHEN success THEN result::bigint END) END
      FROM run_command_on_all_nodes('SELECT pg_database_size(current_database())'))
    {% else %}pg_database_size(current_database()){% endif %}),
    'Total Tables', count(*)::text) AS info
  FROM pg_class c JOIN schemas n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'f') AND NOT c.relispartition
---
name: database_summary
kind: resource
uri: postgres://database/summary
description: >-
  The names of each schema's tables and views, without partitions. Past 30 KB of names, `not_shown` counts the
  rest, which list_tables pages through.
toolsets: [default, admin, cloudberry]
format: json
# Names are taken from every schema in turn, so that a large one does not crowd out the others.
sql: |
  WITH {% include "usable_schemas.sql" %},
  relations AS (
    SELECT *, sum(octet_length(relname::text) + 3) OVER (ORDER BY turn, relnamespace) <= 30000 AS shown
    FROM (
      SELECT relnamespace, relname, relkind IN ('v', 'm') AS is_view,
        row_number() OVER (PARTITION BY relnamespace ORDER BY relname) AS turn
      FROM pg_class
      WHERE relnamespace IN (SELECT oid FROM schemas) AND relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition
    ) _
  )
  SELECT coalesce(json_strip_nulls(json_object_agg(nspname, contents ORDER BY nspname)), '{}') AS summary
  FROM (
    SELECT n.nspname, json_build_object(
      'tables', coalesce(array_agg(relname ORDER BY relname) FILTER (WHERE shown AND NOT is_view), '{}'),
      'views', coalesce(array_agg(relname ORDER BY relname) FILTER (WHERE shown AND is_view), '{}'),
      'not_shown', nullif(count(*) FILTER (WHERE NOT shown), 0)) AS contents
    FROM schemas n LEFT JOIN relations ON relnamespace = n.oid
    GROUP BY n.nspname
  ) _
