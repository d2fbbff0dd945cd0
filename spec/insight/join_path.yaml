name: join_path
description: How tables join, by declared and inferred keys, as a FROM clause ready to run. Says where rows multiply.
toolsets: [default]
hook: true
settings: { jit: "off" }
params:
  tables: { type: list, items: { type: string, max_length: 200 }, min_items: 2, max_items: 20, doc: Repeat one for a self-join. }
examples:
  - args: { tables: [customers, products] }
    contains: ["JOIN order_items ON order_items.order_id = orders.id", multiplies]
  - args: { tables: [customers, prodcts] }
    error: object_not_found
