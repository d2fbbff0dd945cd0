{#- CTEs: `counters` has each row of the CTE `stored` (root, oid, relkind, depth, reltuples, relpages) with the
    relation's statistics, from wherever its rows are. Only the columns that a query reads are computed. -#}
{% if has_extension("citus") %}{% include "shards.sql" %},{% endif %}
counters AS NOT MATERIALIZED (
  SELECT c.root, c.oid, c.relkind, c.depth, c.reltuples::float8, c.relpages::bigint,
    false AS is_sharded, NULL::bigint AS sharded_table_bytes, NULL::bigint AS sharded_index_bytes,
    {% if server.cloudberry %}
    -- The coordinator holds no rows, and counts no scans.
    t.n_live_tup::bigint AS live, t.n_dead_tup::bigint AS dead, t.n_mod_since_analyze::bigint AS changes,
    coalesce(i.idx_scan, t.seq_scan)::bigint AS scans, coalesce(i.idx_tup_read, t.seq_tup_read)::bigint AS returned,
    i.idx_tup_fetch::bigint AS fetched, t.vacuum_count, t.autovacuum_count,
    t.last_vacuum, t.last_autovacuum, t.last_analyze, t.last_autoanalyze
  FROM stored c LEFT JOIN gp_stat_all_tables_summary t ON t.relid = c.oid
  LEFT JOIN gp_stat_all_indexes_summary i ON i.indexrelid = c.oid
    {% else %}
    {% include "own_counters.sql" %}
  FROM stored c
    {% endif %}
  {% if has_extension("citus") %}
  WHERE c.oid NOT IN (SELECT oid FROM shells)
  UNION ALL
  SELECT c.root, c.oid, c.relkind, c.depth, r.reltuples, r.relpages, true, table_bytes, index_bytes,
    live, dead, changes, scans, returned, fetched, vacuum_count, autovacuum_count,
    last_vacuum, last_autovacuum, last_analyze, last_autoanalyze
  FROM stored c JOIN remote r ON r.oid = c.oid
  {% endif %}
)
