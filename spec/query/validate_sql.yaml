name: validate_sql
description: Check a statement's syntax, names and types without running it. Answers `true`, or says what is wrong.
toolsets: [pgvector]
format: json
params:
  sql: { type: statement, doc: "A SELECT, INSERT, UPDATE, DELETE or MERGE; it may hold `$1` or `?`." }
uses: check_statement
with: { sql: "{{ sql }}" }
reply: "{{ row.error or 'true' }}"
examples:
  - args: { sql: "DELETE FROM orders WHERE id = ?" }
    rows: [[true, null]]
  - args: { sql: SELECT * FROM prodcts }
    contains: ["Did you mean `products`?"]
