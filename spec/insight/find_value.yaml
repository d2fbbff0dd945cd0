name: find_value
description: Where a value is stored and how it is spelt, despite case, accents or one wrong letter.
toolsets: [default]
hook: true
settings: { jit: "off" }
params:
  text: { type: string, max_length: 200 }
  tables: { type: list, items: { type: string, max_length: 200 }, max_items: 100, optional: true }
examples:
  - args: { text: germeny }
    contains: [customers, country, Germany]
  - args: { text: Germany, tables: [custmers] }
    error: object_not_found
