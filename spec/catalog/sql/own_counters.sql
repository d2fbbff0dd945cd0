{#- Columns: what this server has counted for the relation `c`. -#}
pg_stat_get_live_tuples(c.oid) AS live, pg_stat_get_dead_tuples(c.oid) AS dead,
pg_stat_get_mod_since_analyze(c.oid) AS changes, pg_stat_get_numscans(c.oid) AS scans,
pg_stat_get_tuples_returned(c.oid) AS returned, pg_stat_get_tuples_fetched(c.oid) AS fetched,
pg_stat_get_vacuum_count(c.oid) AS vacuum_count, pg_stat_get_autovacuum_count(c.oid) AS autovacuum_count,
pg_stat_get_last_vacuum_time(c.oid) AS last_vacuum, pg_stat_get_last_autovacuum_time(c.oid) AS last_autovacuum,
pg_stat_get_last_analyze_time(c.oid) AS last_analyze, pg_stat_get_last_autoanalyze_time(c.oid) AS last_autoanalyze
