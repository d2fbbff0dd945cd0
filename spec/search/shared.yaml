name: searched_table
kind: params
params:
  schema: { type: schema, optional: true }
  table: { type: table, of: schema }
  where: { type: predicate, optional: true, doc: SQL condition. }
  include_sql: { type: boolean, optional: true }
---
name: search_filters
kind: params
params:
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
---
name: keyword_query
kind: params
params:
  text_column: { type: column, of: table }
  query: { type: string, max_length: 20000 }
  limit: { type: integer, default: 10, min: 1, max: 1000 }
  select_columns:
    type: list
    items: { type: column, of: table }
    optional: true
    aliases: [columns]
    doc: "Default: all but vectors."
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
---
name: index_effort
kind: params
params:
  probes: { type: integer, optional: true, min: 1, max: 32768, doc: IVFFlat recall. }
  ef_search: { type: integer, optional: true, min: 1, max: 1000, doc: HNSW recall. }
