name: execute_query
description: Run one SQL statement. It only reads, unless `readonly` is false and the operator allows writes.
toolsets: [cloudberry]
format: json
params:
  query: { type: statement }
  params: { type: list, items: scalar, optional: true, doc: "Values for $1, $2…" }
  readonly: { type: boolean, default: true, doc: "False runs it as a write of at most 1,000 rows." }
with: { sql: "{{ query }}", params: "{{ params }}" }
cases:
  - { if: readonly, uses: run_query }
  - { uses: execute, access: write }
examples:
  - args: { query: "SELECT count(*) FROM orders WHERE id <= $1", params: [10] }
    rows: [[10]]
  - args: { query: DELETE FROM orders }
    error: sql_rejected_by_policy
