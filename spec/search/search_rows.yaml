name: search_rows
description: >-
  The rows that rank best by vector, by text, or by both fused. The other search tools use it, each
  with its own names, bounds and defaults.
internal: true
hook: true
format: json
settings: { jit: "off" }
shares: [searched_table, search_filters, index_effort]
params:
  texts:
    type: list
    items: { type: string, max_length: 20000 }
    optional: true
    max_length: 20
    doc: Each gets its own rows. It is embedded, unless `query_vector` is given.
  limit: { type: integer, default: 10, min: 1, max: 1000 }
  columns: { type: list, items: { type: column, of: table }, optional: true, doc: "Default: all but vectors." }
  leave_out: { type: list, items: string, optional: true, doc: "Words that the names of the default columns do not end in." }
  include_scores: { type: boolean, default: true }
  sql_toolset: { type: string, optional: true, doc: The toolset under which `include_sql` is true unless given. }
  vector_column: { type: column, of: table, optional: true, doc: Ranks by vector. }
  query_vector: { type: list, items: number, optional: true }
  metric: { type: enum, values: [cosine, l2, ip, inner_product, l1], optional: true, doc: "Default: the index's, or else l2." }
  text_column: { type: column, of: table, optional: true, doc: Ranks by text. }
  ranker: { type: enum, values: [bm25, ts_rank, ts_rank_cd, similarity, word_similarity], default: bm25, doc: The last two need pg_trgm. }
  language: { type: string, default: english }
  query_mode: { type: enum, values: [websearch, plain, phrase], default: websearch }
  match_mode: { type: enum, values: [all, any, all_then_any, any_uncommon], default: all_then_any }
  fusion:
    type: object
    default: {}
    doc: How two rankings are fused.
    fields:
      k: { type: integer, default: 60, min: 1, max: 10000 }
      candidates_per_row: { type: integer, default: 5, min: 1, max: 10 }
      min_candidates: { type: integer, default: 50, min: 1, max: 10000 }
      max_candidates: { type: integer, default: 10000, min: 1, max: 10000 }
      expand: { type: boolean, default: false }
      show_distance: { type: boolean, default: false, doc: A row without a vector is then never found. }
      score_column: { type: string, default: score, pattern: "^[a-z_]{1,40}$" }
      vector_rank_column: { type: string, default: vector_rank, pattern: "^[a-z_]{1,40}$" }
      text_rank_column: { type: string, default: text_rank, pattern: "^[a-z_]{1,40}$" }
examples:
  - args: { table: articles, text_column: body, texts: [thorn in the tyre], columns: [title], include_scores: false }
    rows: [[Fixing a puncture by the roadside]]
