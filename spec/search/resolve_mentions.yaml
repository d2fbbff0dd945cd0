name: resolve_mentions
description: Match misspelt or partial names to rows by trigram similarity. The rows are candidates, not confirmed matches.
toolsets: [default, pgvector]
format: json
requires: [pg_trgm]
shares: searched_table
params:
  text_column: { type: column, of: table }
  mentions: { type: list, items: { type: string, max_length: 1000 }, max_length: 20 }
  operator: { type: enum, values: [trgm, word], default: trgm, doc: word also matches part of a longer text. }
  limit: { type: integer, default: 5, doc: Up to 100 for each mention. }
  columns: { type: list, items: { type: column, of: table }, optional: true }
  include_scores: { type: boolean, default: true }
uses: search_rows
with:
  schema: "{{ schema }}"
  table: "{{ table }}"
  where: "{{ where }}"
  include_sql: "{{ include_sql }}"
  sql_toolset: cloudberry
  text_column: "{{ text_column }}"
  texts: "{{ mentions }}"
  ranker: "{{ 'word_similarity' if operator == 'word' else 'similarity' }}"
  limit: "{{ 5 if limit < 1 else 100 if limit > 100 else limit }}"
  columns: "{{ columns }}"
  include_scores: "{{ include_scores }}"
examples:
  - args: { table: products, text_column: name, mentions: [comuter helmit], columns: [name], include_scores: false }
    rows: [[Commuter Helmet]]
  - args: { table: products, text_column: name, mentions: [panier, torque], operator: word, columns: [name] }
    contains: [Results for panier, Waterproof Pannier, Torque Wrench]
