name: fulltext_search
description: Keyword search of a text or tsvector column, ranked by BM25. Needs no extension.
toolsets: [default, cloudberry]
format: json
shares: [searched_table, keyword_query, search_filters]
uses: search_rows
with:
  schema: "{{ schema }}"
  table: "{{ table }}"
  where: "{{ where }}"
  include_sql: "{{ include_sql }}"
  sql_toolset: cloudberry
  filters: "{{ filters }}"
  text_column: "{{ text_column }}"
  texts: ["{{ query }}"]
  limit: "{{ limit }}"
  columns: "{{ select_columns }}"
  language: "{{ language }}"
  query_mode: "{{ query_mode }}"
  match_mode: "{{ match_mode }}"
  ranker: "{{ ranker }}"
examples:
  - args: { table: articles, text_column: body, query: thorn in the tyre, select_columns: [title] }
    row_count: 1
    contains: [Fixing a puncture by the roadside]
  - doc: No article has every word, so the search is widened, and says so.
    args: { table: articles, text_column: body, query: chain oil submarine, select_columns: [title], limit: 2 }
    row_count: 2
    contains: ['"widened":true', Cleaning and oiling a chain]
