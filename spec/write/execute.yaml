name: execute
description: Run one INSERT, UPDATE, DELETE or MERGE (or DDL, if the operator allows it), and commit it. RETURNING works.
toolsets: [default, pgvector]
access: write
format: json
params:
  sql: { type: statement }
  params: { type: list, items: scalar, optional: true, doc: "Values for $1, $2… or for each ?." }
  dry_run: { type: boolean, default: false, doc: "Run it, report, and roll back." }
  max_rows: { type: integer, optional: true, min: 0, doc: "Roll back if more rows (default 1000) change or go, cascades included." }
uses: run_writes
with:
  statements: [{ sql: "{{ sql }}", params: "{{ params }}" }]
  dry_run: "{{ dry_run }}"
  max_rows: "{{ max_rows }}"
examples:
  - args: { sql: "DELETE FROM order_items WHERE order_id = $1 RETURNING order_id", params: [0], dry_run: true }
    row_count: 0
  - args: { sql: DELETE FROM order_items, max_rows: 10 }
    error: too_many_rows_affected
