name: one_ticket
kind: params
params:
  ticket: { type: integer, min: 1, doc: The ticket's number. }
---
name: signed_in
kind: params
params:
  author: { type: string, from_claim: sub }
