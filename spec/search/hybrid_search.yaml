name: hybrid_search
description: >-
  Keyword and vector search fused by reciprocal rank: the best choice when a table has both.
  Embeds `query` unless `query_vector` is given.
toolsets: [default, cloudberry]
listed_with: embedding_model
format: json
hints: { open_world: true }
shares: [searched_table, keyword_query, search_filters, index_effort]
params:
  vector_column: { type: column, of: table, aliases: [embedding_column] }
  query_vector: { type: list, items: number, optional: true }
  metric:
    type: enum
    values: [cosine, l2, ip, inner_product, l1]
    optional: true
    doc: "Default: the index's; l2 with query_vector."
  expand: { type: boolean, default: false, doc: "For broad questions: search again with what the best rows suggest." }
  rrf_k: { type: integer, default: 60, min: 1, max: 10000 }
  candidates: { type: integer, optional: true, min: 1, max: 10000, doc: "Rows from each ranking. Default: 5 × limit, at least 50." }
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
  vector_column: "{{ vector_column }}"
  query_vector: "{{ query_vector }}"
  metric: "{{ metric or ('l2' if query_vector) }}"
  probes: "{{ probes }}"
  ef_search: "{{ ef_search }}"
  fusion:
    k: "{{ rrf_k }}"
    min_candidates: "{{ candidates }}"
    max_candidates: "{{ candidates }}"
    expand: "{{ expand }}"
cases:
  - if: candidates < limit
    refuse: "`candidates` must be at least `limit`, which is {{ limit }}"
  - uses: search_rows
examples:
  - doc: Each ranking must put forward at least `limit` rows.
    args: { table: articles, vector_column: embedding, text_column: body, query: flat tyre, candidates: 5 }
    error: invalid_parameter
