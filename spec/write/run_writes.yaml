name: run_writes
description: Run a caller's statements in one transaction, under a cap on the rows that they change.
internal: true
access: write
format: json
hook: true
params:
  statements:
    type: list
    min_length: 1
    items:
      type: object
      fields:
        sql: statement
        params: { type: list, items: scalar, optional: true }
  dry_run: { type: boolean, default: false }
  max_rows: { type: integer, optional: true, min: 0 }
  numbered: { type: boolean, default: false, doc: "Whether each statement has a titled group of its own, even a lone one." }
examples:
  - args: { statements: [{ sql: "UPDATE categories SET name = name WHERE id = 1 RETURNING id" }], dry_run: true }
    rows: [[1]]
