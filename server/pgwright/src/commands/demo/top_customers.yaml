# Edit this file and save it: the workbench checks it again, and runs its examples.
name: top_customers
description: The customers who spent the most, leaving out cancelled orders.
params:
  since: { type: date, optional: true, doc: Count orders from this day on. }
  limit: { type: integer, default: 8, min: 1, max: 100 }
sql: |
  SELECT c.name, c.city, count(DISTINCT o.id) AS orders,
         sum(i.quantity * i.unit_price) AS spent, max(o.placed_at)::date AS last_order
  FROM customers c
  JOIN orders o ON o.customer_id = c.id
  JOIN order_items i ON i.order_id = o.id
  WHERE o.status <> 'cancelled' {% if since %} AND o.placed_at >= {{ since }} {% endif %}
  GROUP BY c.id
  ORDER BY spent DESC, c.name
  LIMIT {{ limit }}
examples:
  - args: { limit: 3 }
    row_count: 3
  - args: { since: 2999-01-01 }
    row_count: 0
