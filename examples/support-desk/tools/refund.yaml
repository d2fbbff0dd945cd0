name: refund
title: Refund an invoice
description: Refund part of a paid invoice.
access: write
scopes: [finance]
confirm: "Refund {{ amount }} on invoice {{ invoice }}?"
params:
  invoice: integer
  amount: { type: number, min: 0.01 }
  reason: { type: string, values_from: SELECT slug FROM refund_reasons ORDER BY slug }
sections:
  refund:
    sql: |
      INSERT INTO refunds (invoice_id, amount, reason)
      SELECT id, {{ amount }}, {{ reason }} FROM invoices WHERE id = {{ invoice }}
      RETURNING id, amount
    show: none
    expect: { rows: 1, error: object_not_found, else: "There is no invoice {{ invoice }}." }
  invoice_row:
    sql: |
      UPDATE invoices SET last_refund_id = {{ refund.id }}, refunded = refunded + {{ refund.amount }}
      WHERE id = {{ invoice }} AND status = 'paid' AND refunded + {{ refund.amount }} <= total
      RETURNING id, total, refunded
    expect:
      rows: 1
      else: "Invoice {{ invoice }} is not paid, or has less than {{ amount }} left to refund."
      hint: Call list_invoices.
examples:
  - args: { invoice: 1, amount: 60, reason: duplicate }
    rows: [[1, "120.00", "60.00"]]
  - doc: The refund's own row is rolled back too.
    args: { invoice: 2, amount: 10, reason: goodwill }
    error: expectation_failed
  - args: { invoice: 1, amount: 10, reason: godwill }
    error: invalid_parameter
