name: explain_query
description: Show a statement's plan. A write is never run; with `analyze` a SELECT is, and timed.
toolsets: [default, admin, cloudberry]
shows: [plan]
hook: true
params:
  sql: { type: string, optional: true, doc: The statement. Give this or `query`. }
  query: { type: string, optional: true, doc: "As `sql`, but `analyze` defaults to true." }
  params: { type: list, items: scalar, optional: true, doc: "Values for $1, $2…" }
  analyze: { type: boolean, optional: true }
examples:
  - args: { sql: "SELECT * FROM orders WHERE id = $1", params: [7] }
    contains: ["analyzed: false", "on public.orders"]
  - args: { sql: DELETE FROM orders WHERE id = 7 }
    contains: [Delete on public.orders]
  - args: { sql: DELETE FROM orders, analyze: true }
    error: sql_rejected_by_policy
