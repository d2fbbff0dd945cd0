name: destination
description: The country to which an order goes.
internal: true
params:
  order: integer
sql: SELECT c.country FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = {{ order }}
columns:
  country: text
---
name: order_facts
description: The state of an order, for the preamble of a reply.
internal: true
params:
  order: integer
sql: SELECT status, placed_at FROM orders WHERE id = {{ order }}
show: facts
expect: { rows: 1, error: object_not_found, else: "There is no order {{ order }}." }
