name: vector_search
description: >-
  Rows nearest in meaning to `query` (text, embedded for you) or to `query_vector`.
  `text_column` fuses in a keyword ranking.
toolsets: [default, pgvector, cloudberry]
listed_with: embedding_model
format: json
hints: { open_world: true }
shares: [searched_table, search_filters, index_effort]
params:
  embedding_column: { type: column, of: table, aliases: [vector_column] }
  query:
    type: list
    items: { type: string, max_length: 20000 }
    optional: true
    max_length: 20
    doc: Each string gets its own results.
  query_vector: { type: list, items: number, optional: true }
  metric:
    type: enum
    values: [cosine, l2, ip, inner_product, l1]
    optional: true
    doc: "Use the index's. Default: cosine for query, l2 for query_vector."
  limit: { type: integer, default: 10, doc: "Up to 100; 1000 with query_vector." }
  columns:
    type: list
    items: { type: column, of: table }
    optional: true
    aliases: [select_columns]
    doc: "Default: all but vectors."
  text_column: { type: column, of: table, optional: true }
  lexical:
    type: enum
    values: [fts, trgm]
    optional: true
    doc: "For text_column: fts (default) for passages, trgm for names."
  ranker: { type: enum, values: [bm25, ts_rank, ts_rank_cd], default: bm25 }
  include_scores: { type: boolean, default: true }
uses: search_rows
with:
  schema: "{{ schema }}"
  table: "{{ table }}"
  where: "{{ where }}"
  include_sql: "{{ include_sql }}"
  sql_toolset: cloudberry
  filters: "{{ filters }}"
  vector_column: "{{ embedding_column }}"
  columns: "{{ columns }}"
  include_scores: "{{ include_scores }}"
  probes: "{{ probes }}"
  ef_search: "{{ ef_search }}"
cases:
  - if: not query and not query_vector
    refuse: give `query` (text) or `query_vector`
  - if: query_vector and (query or text_column)
    refuse: "`query_vector` cannot go with `query` or `text_column`"
    hint: Call hybrid_search to rank by a vector and by keywords.
  - if: query_vector and (limit < 1 or limit > 1000)
    refuse: "`limit` must be from 1 to 1000"
  - if: lexical and not text_column
    refuse: "`lexical` needs `text_column`"
  # As the Cloudberry server takes a vector.
  - if: query_vector
    with:
      query_vector: "{{ query_vector }}"
      metric: "{{ metric or 'l2' }}"
      limit: "{{ limit }}"
  # As mcp-postgres-pgvector takes text.
  - with:
      texts: "{{ query }}"
      metric: "{{ metric or 'cosine' }}"
      limit: "{{ 10 if limit < 1 else 100 if limit > 100 else limit }}"
      leave_out: [hash]
      text_column: "{{ text_column }}"
      ranker: "{{ 'word_similarity' if lexical == 'trgm' else ranker }}"
      query_mode: plain
      match_mode: any_uncommon
      fusion:
        candidates_per_row: 4
        min_candidates: 40
        max_candidates: 100
        show_distance: true
        score_column: rrf
        vector_rank_column: dense_rank
        text_rank_column: lexical_rank
examples:
  - doc: The vector must be as long as the column's.
    args: { table: articles, vector_column: embedding, query_vector: [0.1, 0.2, 0.3] }
    error: invalid_parameter
