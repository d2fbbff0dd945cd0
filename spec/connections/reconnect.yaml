name: reconnect
description: Reopen a connection and inspect its role again. On stdio this also stops its queries. A lost connection heals without this.
toolsets: [default]
listed_with: several_connections
hook: true
hints: { read_only: false, destructive: false }
examples:
  - args: {}
    contains: ["new_status: available"]
