# yaml-language-server: $schema=./pgwright.schema.json
#
# The settings of pgwright. Run `pgwright check` after each change.
# Any text may hold ${VAR} or ${VAR:-default}, and paths are relative to this file.

connections:
  - name: local
    description: What this database holds, in words that an agent can use.
    # `pgwright grants` prints the SQL that makes this role.
    dsn: postgresql://pgmcp_ro@localhost:5432/postgres
    # Without this key, the password comes from ~/.pgpass.
    # password: ${LOCAL_PG_PASSWORD}

    # sslmode: verify-full
    # sslrootcert: ./ca.pem
    # allowed_schemas: [public]
    # denied_schemas: [audit]
    # masked_columns: { users.email: email }
    # rate_limit_per_minute: 600
    # pool: { min_size: 1, max_size: 5 }

    # read, write or ddl. With read, a role that can write is refused.
    access: read

defaults:
  statement_timeout_ms: 30000
  row_limit: 1000
  byte_limit: 40000
  cell_limit: 8192

# hash, redacted or full. Only full puts literals and arguments in the audit log.
log_sql: hash

# toolsets: [default, admin]
# tools: [./tools]
