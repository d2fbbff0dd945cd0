name: hybrid_search
description: >-
  Keyword and vector search fused by reciprocal rank: the best choice when a table has both.
  Embeds `query` unless `query_vector` is given.
toolsets: [default, cloudberry]
format: json
hook: true
hints: { open_world: true }
settings: { jit: "off" }
params:
  schema: { type: schema, optional: true }
  table: { type: table, of: schema }
  vector_column: { type: column, of: table, aliases: [embedding_column] }
  text_column: { type: column, of: table }
  query: { type: string, max_length: 20000 }
  query_vector: { type: list, items: number, optional: true }
  metric:
    type: enum
    values: [cosine, l2, ip, inner_product, l1]
    optional: true
    doc: "Default: the index's; l2 with query_vector."
  limit: { type: integer, default: 10, min: 1, max: 1000 }
  select_columns:
    type: list
    items: { type: column, of: table }
    optional: true
    aliases: [columns]
    doc: "Default: all but vectors."
  where: { type: predicate, optional: true, doc: SQL condition. }
  filters:
    type: list
    optional: true
    max_length: 100
    items:
      type: object
      fields:
        column: { type: string }
        operator:
          type: enum
          values: [eq, ne, lt, lte, gt, gte, in, not_in, like, ilike, is_null, is_not_null]
          default: eq
        value: { type: json, optional: true }
  language: { type: string, default: english }
  query_mode:
    type: enum
    values: [websearch, plain, phrase]
    default: websearch
    doc: websearch reads "phrases", -negation and or.
  match_mode:
    type: enum
    values: [all, any, all_then_any]
    default: all_then_any
    doc: all_then_any widens to any term if no row has all.
  ranker: { type: enum, values: [bm25, ts_rank, ts_rank_cd], default: bm25 }
  expand: { type: boolean, default: false, doc: "For broad questions: search again with what the best rows suggest." }
  rrf_k: { type: integer, default: 60, min: 1, max: 10000 }
  candidates: { type: integer, optional: true, min: 1, max: 10000, doc: "Rows from each ranking. Default: 5 × limit, at least 50." }
  probes: { type: integer, optional: true, min: 1, max: 32768 }
  ef_search: { type: integer, optional: true, min: 1, max: 1000 }
examples:
  - doc: Each ranking must put forward at least `limit` rows.
    args: { table: articles, vector_column: embedding, text_column: body, query: flat tyre, candidates: 5 }
    error: invalid_parameter
