name: open_ticket
title: Open a ticket
description: Open a ticket for a customer, with its first comment.
access: write
hints: { destructive: false }
shares: signed_in
params:
  email: { type: string, doc: The customer's email address. }
  subject: { type: string, min_length: 1, max_length: 200 }
  body: { type: string, min_length: 1 }
sections:
  opened:
    sql: |
      INSERT INTO tickets (customer_id, subject)
      SELECT id, {{ subject }} FROM customers WHERE email = {{ email }}
      RETURNING id
    expect:
      rows: 1
      else: No customer has the address {{ email }}.
      nearest: { email: SELECT email FROM customers }
  first_comment:
    sql: INSERT INTO comments (ticket_id, author, body) VALUES ({{ opened.id }}, {{ author }}, {{ body }})
    show: none
    expect: { rows: 1 }
examples:
  - args: { email: office@school.example, subject: No receipts, body: None came in May., author: front-desk }
    row_count: 1
  - args: { email: office@shcool.example, subject: No receipts, body: None came in May., author: front-desk }
    error: expectation_failed
---
name: add_comment
title: Add a comment
description: Add a comment to an open ticket.
access: write
hints: { destructive: false }
shares: [one_ticket, signed_in]
params:
  body: { type: string, min_length: 1 }
sql: |
  INSERT INTO comments (ticket_id, author, body)
  SELECT id, {{ author }}, {{ body }} FROM tickets WHERE id = {{ ticket }} AND status = 'open'
expect: { rows: 1, else: "Ticket {{ ticket }} is not open." }
examples:
  - args: { ticket: 2, body: Try again now., author: front-desk }
    row_count: 1
  - args: { ticket: 3, body: Thank you., author: front-desk }
    error: Ticket 3 is not open.
---
name: assign_ticket
title: Assign a ticket
description: Give a ticket to an agent.
access: write
hints: { idempotent: true }
shares: one_ticket
params:
  agent: { type: string, values_from: SELECT login FROM agents ORDER BY login }
sql: UPDATE tickets SET assignee = {{ agent }} WHERE id = {{ ticket }}
expect: { rows: 1, error: object_not_found, else: "There is no ticket {{ ticket }}." }
examples:
  - args: { ticket: 2, agent: billing }
    row_count: 1
  - doc: This agent works for another tenant.
    args: { ticket: 2, agent: workshop }
    error: invalid_parameter
---
name: close_ticket
title: Close a ticket
description: Close an open ticket, with a last comment.
access: write
shares: [one_ticket, signed_in]
params:
  resolution: { type: string, min_length: 1 }
sections:
  closed:
    sql: UPDATE tickets SET status = 'closed' WHERE id = {{ ticket }} AND status = 'open' RETURNING id, status
    expect: { rows: 1, else: "Ticket {{ ticket }} is not open." }
  last_comment:
    sql: INSERT INTO comments (ticket_id, author, body) VALUES ({{ closed.id }}, {{ author }}, {{ resolution }})
    show: none
    expect: { rows: 1 }
examples:
  - args: { ticket: 2, resolution: The password was reset., author: front-desk }
    rows: [[2, closed]]
