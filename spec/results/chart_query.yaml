name: chart_query
description: Draw the rows of one read-only SQL statement as a PNG chart. Aggregate in SQL first; bars keep the order of the rows.
toolsets: [charts]
hook: true
params:
  sql: { type: string }
  params: { type: list, items: scalar, optional: true, doc: "Values for $1, $2…" }
  kind: { type: enum, values: [line, bar, scatter, histogram] }
  x: { type: string, doc: "A column of the result. A histogram counts its values." }
  y: { type: string, optional: true, doc: "A column of numbers. Required, except for a histogram." }
  series: { type: string, optional: true, doc: A column whose values each get a colour. }
  title: { type: string, optional: true, max_length: 200 }
examples:
  - args: { sql: "SELECT status, count(*) AS orders FROM orders GROUP BY 1 ORDER BY 2 DESC", kind: bar, x: status, y: orders }
    contains: [Bar chart of orders by status]
  - args: { sql: SELECT name FROM products, kind: histogram, x: name }
    error: invalid_parameter
