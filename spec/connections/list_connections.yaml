name: list_connections
description: List the databases that the `connection` argument can name, with the status of each.
toolsets: [default]
listed_with: several_connections
offline: true
hook: true
shows: [connections]
examples:
  - args: {}
    contains: ["| default | available |"]
