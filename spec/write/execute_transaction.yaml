name: execute_transaction
description: "Run several statements as `execute` would, in one transaction: all of them or none."
toolsets: [default, pgvector]
access: write
format: json
params:
  statements:
    type: list
    min_length: 1
    max_length: 100
    items:
      type: object
      fields:
        sql: { type: statement }
        params: { type: list, items: scalar, optional: true }
  dry_run: { type: boolean, default: false, doc: "Run them, report, and roll back." }
  max_rows: { type: integer, optional: true, min: 0, doc: Roll back if more rows (default 1000) change in all. }
uses: run_writes
with: { statements: "{{ statements }}", dry_run: "{{ dry_run }}", max_rows: "{{ max_rows }}", numbered: true }
examples:
  - args:
      statements:
        - { sql: "UPDATE categories SET name = name WHERE id = 1 RETURNING id" }
        - { sql: "UPDATE categories SET name = name WHERE id = $1", params: [2] }
      dry_run: true
    rows: [[1]]
