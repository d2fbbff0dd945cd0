name: list_user_permissions
description: >-
  List what a role may do to schemas, tables, views, columns and sequences, whether by grant, ownership,
  membership or PUBLIC. A partition shows only where it differs from its parent.
toolsets: [admin, cloudberry]
format: json
settings: { jit: "off" }
params:
  username: { type: string, min_length: 1, max_length: 63, doc: The role's exact name. }
  schema: { type: schema, optional: true, doc: "Default: every schema." }
  offset: { type: integer, default: 0, min: 0 }
sections:
  role:
    show: none
    sql: SELECT FROM pg_roles WHERE rolname = {{ username }}::text
    expect:
      rows: 1
      error: object_not_found
      else: there is no role `{{ username }}`
      nearest: { username: SELECT rolname FROM pg_roles }
      hint: Call list_users for the roles that log in.
  permissions:
    sql: |
      WITH grantee AS MATERIALIZED (SELECT oid FROM pg_roles WHERE rolname = {{ username }}::text),
      schemas AS MATERIALIZED (
        SELECT n.oid, n.nspname FROM pg_namespace n WHERE {% include "../catalog/sql/is_surveyed_schema.sql" %}
      ),
      permissions AS (
        SELECT n.nspname, n.nspname AS object, 'schema' AS type, permission
        FROM grantee r, schemas n, unnest(ARRAY['USAGE', 'CREATE']) permission
        WHERE has_schema_privilege(r.oid, n.oid, permission)
        UNION ALL
        SELECT n.nspname, c.relname, {% include "../catalog/sql/kind.sql" %},
          CASE WHEN c.relkind = 'S' OR has_table_privilege(r.oid, c.oid, permission) THEN permission
            ELSE format('%s (%s)', permission, (
              SELECT string_agg(quote_ident(a.attname), ', ' ORDER BY a.attnum) FROM pg_attribute a
              WHERE a.attrelid = c.oid AND a.attnum > 0 AND has_column_privilege(r.oid, c.oid, a.attnum, permission)))
          END
        FROM grantee r, schemas n JOIN pg_class c ON c.relnamespace = n.oid,
          unnest(CASE c.relkind WHEN 'S' THEN ARRAY['USAGE', 'SELECT', 'UPDATE']
            ELSE ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE', 'TRUNCATE', 'REFERENCES', 'TRIGGER'
              {%- if server.version >= 170000 %}, 'MAINTAIN'{% endif %}] END) permission
        WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm', 'S') AND CASE
          WHEN c.relkind = 'S' THEN has_sequence_privilege(r.oid, c.oid, permission)
          WHEN c.relispartition AND has_table_privilege(r.oid, pg_partition_root(c.oid), permission) THEN false
          WHEN permission IN ('SELECT', 'INSERT', 'UPDATE', 'REFERENCES') THEN has_any_column_privilege(r.oid, c.oid, permission)
          ELSE has_table_privilege(r.oid, c.oid, permission) END
      )
      SELECT nspname::text AS schema, object::text, type, permission FROM permissions
      ORDER BY nspname, type <> 'schema', permissions.object, permission
      OFFSET {{ offset }}
    columns:
      schema: { type: text }
      object: { type: text }
      type: { type: text }
      permission: { type: text, doc: "With its columns, when it holds for only some." }
examples:
  - args: { username: pg_monitor }
    rows: [[public, public, schema, USAGE]]
  - args: { username: nobody }
    error: object_not_found
