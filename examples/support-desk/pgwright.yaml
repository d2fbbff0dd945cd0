connections:
  - name: desk
    dsn: ${DATABASE_URL}
    access: write
    session:
      role: { claim: role, allowed: [desk_support, desk_finance] }
      settings:
        app.tenant_id: { claim: tenant_id }
toolsets: [none]
tools: [tools]
instructions: This is a support desk. Find the customer or the ticket first, and search the help articles before you answer.
