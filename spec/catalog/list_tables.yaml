name: list_tables
description: List a schema's tables with size, comment and estimated rows. Partitions are folded into their parent.
toolsets: [default, pgvector, cloudberry]
shows: [tables]
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true, doc: "Default: the search path." }
  include_partitions: { type: boolean, default: false }
  include_views: { type: boolean, default: false }
  limit: { type: integer, default: 500, min: 1, max: 2000 }
  offset: { type: integer, default: 0, min: 0 }
sections:
  - title: Paging
    show: facts
    sql: |
      WITH {% include "sql/listed_tables.sql" %}
      {% include "sql/page_facts.sql" %}
    columns:
      total_count: { type: bigint }
      has_more: { type: boolean }
  - title: Tables
    sql: |
      WITH RECURSIVE {% include "sql/listed_tables.sql" %},
      subjects AS (SELECT * FROM listed ORDER BY relname, oid LIMIT {{ limit }} OFFSET {{ offset }}),
      {% include "sql/members.sql" %},
      {% include "sql/measures.sql" %}
      SELECT {% include "sql/listed_name.sql" %} AS name, {% include "sql/kind.sql" %} AS kind,
        m.approx_rows, m.total_bytes, c.relrowsecurity AS rls, m.partition_count,
        obj_description(c.oid, 'pg_class') AS comment
      FROM measures m JOIN pg_class c ON c.oid = m.root
      ORDER BY c.relname, c.oid
    columns:
      name: { type: text }
      kind: { type: text }
      approx_rows: { type: bigint, nullable: true, doc: An estimate from statistics; null when there are none yet. }
      total_bytes: { type: bigint, nullable: true, doc: "On disk, with indexes and partitions." }
      rls: { type: boolean, doc: Whether row-level security is enabled. }
      partition_count: { type: bigint, doc: At every depth. }
      comment: { type: text, nullable: true }
  - title: Notices
    show: notices
    sql: |
      WITH {% include "sql/listed_tables.sql" %}, subjects AS (SELECT oid FROM listed), {% include "sql/locked.sql" %}
      ({% include "sql/unreadable.sql" %})
      UNION ALL ({% include "sql/estimated_sizes.sql" %})
      UNION ALL ({% include "sql/empty_search_path.sql" %})
      {% if not include_partitions %}
      UNION ALL
      SELECT format('%s partition(s) here belong to tables of other schemas. Pass include_partitions to list them.',
        count(*))
      FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE {% include "sql/is_listed_schema.sql" %} AND c.relispartition AND c.relkind IN ('r', 'p', 'f')
        AND pg_partition_root(c.oid) NOT IN (SELECT oid FROM listed)
      HAVING count(*) > 0
      {% endif %}
examples:
  - args: { limit: 2 }
    row_count: 2
    contains: [articles, categories, "total_count: 6", "has_more: true"]
  - args: { schema: reportng }
    error: object_not_found
