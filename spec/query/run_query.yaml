name: run_query
description: Run one read-only SQL statement (SELECT, EXPLAIN or SHOW). Values come back exactly.
toolsets: [default, minimal]
shows: [rows]
instructions: run_query takes one read-only statement; aggregate and filter in SQL.
params:
  sql: { type: statement, binds: params }
  params: { type: list, items: scalar, optional: true, doc: "Values for $1, $2…" }
sql: "{{ sql }}"
paged: true
examples:
  - args: { sql: "SELECT count(*) FROM products WHERE id <= $1", params: [3] }
    rows: [[3]]
  - args: { sql: DELETE FROM orders }
    error: sql_rejected_by_policy
