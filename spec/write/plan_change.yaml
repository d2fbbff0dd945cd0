name: plan_change
description: "Before DDL or a migration: each statement's locks, scans, rewrites and data loss, who it would wait for, and safer SQL. Runs nothing."
toolsets: [default]
shows: [change]
hook: true
# A table that is locked is not opened, but one may be locked a moment later.
settings: { lock_timeout: "1s" }
params:
  sql: { type: string, max_length: 1000000 }
examples:
  - args: { sql: "CREATE INDEX ON orders (status)" }
    contains: [ShareLock, scan, "CREATE INDEX CONCURRENTLY ON orders (status);"]
  - doc: A default that is the same for every row needs no rewrite.
    args: { sql: "ALTER TABLE orders ADD COLUMN seen_at timestamptz DEFAULT now()" }
    contains: [AccessExclusiveLock, none]
