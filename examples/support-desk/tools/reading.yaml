name: find_customer
title: Find a customer
description: Customers whose name or email address holds some text.
params:
  text: { type: string, min_length: 2 }
sql: |
  SELECT id, name, email FROM customers
  WHERE strpos(lower(name || ' ' || email), lower({{ text }})) > 0
  ORDER BY name, id
examples:
  - args: { text: bakery }
    rows: [[1, Harbour Bakery, orders@bakery.example]]
  - doc: Another tenant's customer is not found.
    args: { text: garage }
    row_count: 0
---
name: list_tickets
title: List tickets
description: Tickets, the newest first.
params:
  status: { type: enum, values: [open, closed], default: open }
  customer: { type: integer, optional: true }
sql: |
  SELECT t.id, c.name AS customer, t.subject, t.assignee
  FROM tickets t JOIN customers c ON c.id = t.customer_id
  WHERE t.status = {{ status }} {% if customer %} AND c.id = {{ customer }} {% endif %}
  ORDER BY t.id DESC
paged: true
examples:
  - row_count: 2
  - args: { limit: 1, offset: 1 }
    rows: [[1, Harbour Bakery, Charged twice in March, billing]]
---
name: show_ticket
title: Show a ticket
description: One ticket, with its customer and its comments.
shares: one_ticket
sections:
  about:
    sql: SELECT subject, status, assignee, customer_id FROM tickets WHERE id = {{ ticket }}
    show: facts
    expect: { rows: 1, error: object_not_found, else: "There is no ticket {{ ticket }}.", hint: Call list_tickets. }
  customer:
    sql: SELECT name AS customer, email FROM customers WHERE id = {{ about.customer_id }}
    show: facts
  comments:
    sql: SELECT id, author, body FROM comments WHERE ticket_id = {{ ticket }} ORDER BY id
    paged: true
examples:
  - args: { ticket: 1 }
    row_count: 2
    contains: Harbour Bakery
  - doc: Ticket 4 is another tenant's.
    args: { ticket: 4 }
    error: object_not_found
---
name: list_invoices
title: List invoices
description: A customer's invoices, with what has been refunded.
params:
  customer: integer
sql: SELECT id, total, refunded, status FROM invoices WHERE customer_id = {{ customer }} ORDER BY id
examples:
  - args: { customer: 1 }
    rows: [[1, "120.00", "0.00", paid]]
---
name: search_help
title: Search the help
description: Find help articles by their words.
params:
  query: string
uses: fulltext_search
with: { table: articles, text_column: body, query: "{{ query }}", select_columns: [title, body], limit: 5 }
examples:
  - args: { query: password }
    row_count: 1
    contains: Resetting a password
