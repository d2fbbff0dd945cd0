name: query
description: Run one read-only SQL statement (SELECT, WITH or EXPLAIN), with `$1` or `?` parameters.
toolsets: [pgvector]
format: json
shows: [rows]
params:
  sql: { type: statement }
  params: { type: list, items: scalar, optional: true, doc: "Values for $1, $2… or for each ?." }
uses: run_query
with: { sql: "{{ sql }}", params: "{{ params }}" }
examples:
  - args: { sql: "SELECT count(*) FROM products WHERE id BETWEEN ? AND ?", params: [2, 5] }
    rows: [[4]]
