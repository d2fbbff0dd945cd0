name: connect_db
description: >-
  Connect to a PostgreSQL database with your own credentials. Pass the handle that it returns as
  `connection` in later calls. On stdio and in an MCP session it also becomes the default.
toolsets: [pgvector]
offline: true
shows: [handle]
hook: true
format: json
hints: { read_only: false, destructive: false, open_world: true }
params:
  host: { type: string, min_length: 1, max_length: 255, doc: A host name or an IP address. }
  port: { type: integer, default: 5432, min: 1, max: 65535 }
  user: { type: string, min_length: 1, max_length: 255 }
  password: { type: string, min_length: 1, max_length: 8192 }
  database: { type: string, min_length: 1, max_length: 255 }
examples:
  - doc: The host is one name or address, and nothing else.
    args: { host: not a host, user: reader, password: secret, database: shop }
    error: invalid_parameter
