name: check_statement
description: Whether a statement's syntax, names and types are right, as one row. The statement is planned, and not run.
internal: true
params:
  sql: { type: statement, run: false, doc: "A SELECT, INSERT, UPDATE, DELETE or MERGE; it may hold `$1` or `?`." }
sections:
  plan:
    sql: "{{ sql }}"
    show: none
    may_fail: { with: [postgres_error, lock_timeout, sql_rejected_by_policy, writes_disabled] }
  verdict:
    sql: |
      SELECT {{ plan.error }} IS NULL AS valid,
        {{ plan.error_code }} || ': ' || {{ plan.error }} || coalesce(' (' || {{ plan.error_hint }} || ')', '') AS error
      /* pgwright */
    columns:
      valid: boolean
      error: { type: text, nullable: true }
examples:
  - args: { sql: "DELETE FROM orders WHERE id = ?" }
    rows: [[true, null]]
