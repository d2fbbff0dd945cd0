name: export_query
description: Write all the rows of one read-only SQL statement to a file, for a person to take away. Gives the file's path, not the rows.
toolsets: [export]
shows: [file]
hook: true
params:
  sql: { type: string }
  params: { type: list, items: scalar, optional: true, doc: "Values for $1, $2…" }
  format: { type: enum, values: [csv, jsonl, parquet], default: csv }
  name: { type: string, optional: true, doc: "The file's name, with no folder." }
columns:
  path: { type: text }
  rows: { type: bigint }
  bytes: { type: bigint }
examples:
  - args: { sql: DELETE FROM orders RETURNING id, format: csv }
    error: sql_rejected_by_policy
