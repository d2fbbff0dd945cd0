name: get_table_stats
description: >-
  A table's sizes and its number of rows. The rows are counted when the table is readable and at most
  512 MB; otherwise the figure is an estimate, and says so.
toolsets: [admin, cloudberry]
format: json
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true }
  table: { type: table, of: schema, kinds: [table, materialized_view] }
  exact: { type: boolean, optional: true, doc: "true always counts, false never does." }
# A statement that names the table needs its lock and the right to read it, even in a branch that is not taken.
# So without `exact` the first section chooses. A foreign table has no size here, so each of its estimated rows
# counts as 100 bytes.
sections:
  - title: Choice
    show: none
    sql: |
      {% if exact is not defined %}
      WITH RECURSIVE {% include "../catalog/sql/table_members.sql" %}, {% include "../catalog/sql/locked.sql" %}
      SELECT {% include "../catalog/sql/is_readable.sql" %} AND c.relispopulated AND (
        SELECT sum(CASE WHEN m.oid IN (SELECT oid FROM locked) THEN 'Infinity'::float8
          WHEN m.relkind = 'f' THEN 100 * coalesce(m.tuples, 0)
          WHEN is_sharded THEN coalesce(sharded_table_bytes, CASE m.relkind WHEN 'p' THEN 0 ELSE 'Infinity'::float8 END)
          ELSE pg_relation_size(m.oid) END) <= pg_size_bytes('512 MB')
        FROM members m) AS exact
      FROM subjects c
      {% endif %}
  # Citus cannot plan a count in one statement with the catalog.
  - title: Count
    show: none
    may_fail: { notice: "The rows could not be counted: {{ Count.error }}" }
    sql: |
      {% if has_extension("citus") and (exact or Choice.exact and not Count.error) %}
      SELECT count(*) AS counted FROM {{ table }} /* pgwright */
      {% endif %}
  - title: Statistics
    may_fail: { notice: "The rows could not be counted: {{ Statistics.error }}" }
    sql: |
      WITH RECURSIVE {% include "../catalog/sql/table_members.sql" %}, {% include "../catalog/sql/measures.sql" %}
      SELECT pg_size_pretty(total_bytes) AS total_size, pg_size_pretty(table_bytes) AS table_size,
        pg_size_pretty(index_bytes) AS indexes_size,
        {% if Count.counted %}{{ Count.counted }}::bigint AS row_count, false
        {% elif exact or Choice.exact and not Statistics.error and not Count.error %}
        (SELECT count(*) FROM {{ table }}) AS row_count, false
        {% else %}approx_rows AS row_count, true{% endif %} AS row_count_is_estimate
      FROM measures /* pgwright */
    columns:
      total_size: { type: text, nullable: true, doc: Every figure includes partitions. }
      table_size: { type: text, nullable: true }
      indexes_size: { type: text, nullable: true }
      row_count: { type: bigint, nullable: true }
      row_count_is_estimate: { type: boolean }
  - title: Notices
    show: notices
    sql: |
      WITH subjects AS (SELECT {{ table.oid }} AS oid), {% include "../catalog/sql/locked.sql" %}
      ({% include "../catalog/sql/estimated_sizes.sql" %})
      {% if exact or Choice.exact and not Statistics.error and not Count.error %}
      UNION ALL {% include "../catalog/sql/filtered_rows.sql" %}
      {% endif %}
examples:
  - args: { table: orders }
    contains: ["240,false"]
