name: list_schemas
description: List the schemas that this connection may use. Start here when tables are not on the search path.
toolsets: [default, pgvector]
shows: [schemas]
params:
  include_system: { type: boolean, default: false, doc: Also pg_catalog and the like. }
  offset: { type: integer, default: 0, min: 0 }
sections:
  - title: Schemas
    sql: |
      SELECT n.nspname::text AS schema, pg_get_userbyid(n.nspowner)::text AS owner,
        obj_description(n.oid, 'pg_namespace') AS comment
      FROM pg_namespace n
      WHERE {{ allowed_schema("n.nspname") }} AND has_schema_privilege(n.oid, 'USAGE')
        {% if not include_system %}AND NOT {% include "sql/is_system_schema.sql" %}{% endif %}
      ORDER BY n.nspname
      OFFSET {{ offset }}
    columns:
      schema: { type: text }
      owner: { type: text }
      comment: { type: text, nullable: true }
  - title: Notices
    show: notices
    sql: |
      {% include "sql/unusable_schemas.sql" %}
examples:
  - args: {}
    row_count: 2
    contains: [public, reporting]
