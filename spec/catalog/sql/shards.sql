{#- CTEs: `remote` has the counters of each relation of the CTE `stored` whose rows Citus keeps in shards. Its own
    catalog entry is an empty shell, so every node is asked about its shards, in one command. Rows count once, and
    bytes and scans for each copy. The counters are null unless every shard is accounted for. -#}
shells AS MATERIALIZED (
  SELECT c.oid, format('%s.%I', c.relnamespace::regnamespace, c.relname) AS name,
    (SELECT count(*) FROM pg_dist_shard s WHERE s.logicalrelid = d.logicalrelid) AS shards
  FROM pg_class c LEFT JOIN pg_index i ON i.indexrelid = c.oid
  JOIN pg_dist_partition d ON d.logicalrelid = coalesce(i.indrelid, c.oid)
  WHERE c.oid IN (SELECT oid FROM stored)
),
reports AS MATERIALIZED (
  SELECT report.*
  FROM (SELECT quote_literal(array_agg(name)) AS names FROM shells HAVING count(*) > 0) _,
    run_command_on_all_nodes($node$
      SELECT json_agg(shard) FROM (
        SELECT name, is_first, c.reltuples, c.relpages,
          CASE WHEN c.relkind <> 'r' THEN NULL WHEN is_locked THEN c.relpages * block ELSE pg_table_size(c.oid) END AS table_bytes,
          CASE WHEN c.relkind <> 'r' THEN NULL WHEN NOT is_locked THEN pg_indexes_size(c.oid) ELSE (
            SELECT coalesce(sum(x.relpages), 0) * block FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
            WHERE i.indrelid = c.oid) END AS index_bytes,
          {% include "own_counters.sql" %}
        FROM pg_dist_placement p JOIN pg_dist_local_group USING (groupid) JOIN pg_dist_shard s USING (shardid)
        JOIN pg_class shell ON shell.oid = ANY (
          s.logicalrelid::oid || ARRAY(SELECT indexrelid FROM pg_index WHERE indrelid = s.logicalrelid)),
        LATERAL (
          SELECT format('%s.%I', shell.relnamespace::regnamespace, shell.relname) AS name,
            p.placementid = (SELECT min(placementid) FROM pg_dist_placement WHERE shardid = p.shardid) AS is_first,
            current_setting('block_size')::bigint AS block) _,
        LATERAL (
          SELECT c.*, EXISTS (
            SELECT FROM pg_locks l LEFT JOIN pg_index i ON i.indexrelid = l.relation
            WHERE l.mode = 'AccessExclusiveLock' AND coalesce(i.indrelid, l.relation) = c.oid) IS TRUE AS is_locked
          FROM pg_class c, parse_ident(shard_name(shell.oid, s.shardid)) parts
          WHERE c.relnamespace = shell.relnamespace AND c.relname = parts[cardinality(parts)]::name OFFSET 0) c
        WHERE name = ANY ($node$ || names || $node$::text[])
      ) shard$node$) node,
    json_to_recordset(CASE WHEN node.success THEN nullif(node.result, '')::json END) report (
      name text, is_first boolean, reltuples real, relpages bigint, table_bytes bigint, index_bytes bigint,
      live bigint, dead bigint, changes bigint, scans bigint, returned bigint, fetched bigint,
      vacuum_count bigint, autovacuum_count bigint, last_vacuum timestamptz, last_autovacuum timestamptz,
      last_analyze timestamptz, last_autoanalyze timestamptz)
),
remote AS MATERIALIZED (
  SELECT s.oid, r.* FROM shells s LEFT JOIN (
    SELECT name, count(*) FILTER (WHERE is_first) AS shards,
      CASE WHEN bool_and(reltuples < 0) THEN -1
        ELSE sum(CASE WHEN reltuples > 0 THEN reltuples::float8 ELSE live END) FILTER (WHERE is_first) END AS reltuples,
      sum(greatest(relpages, 0)) FILTER (WHERE is_first)::bigint AS relpages,
      sum(table_bytes)::bigint AS table_bytes, sum(index_bytes)::bigint AS index_bytes,
      sum(live) FILTER (WHERE is_first)::bigint AS live, sum(dead) FILTER (WHERE is_first)::bigint AS dead,
      sum(changes) FILTER (WHERE is_first)::bigint AS changes,
      sum(scans)::bigint AS scans, sum(returned)::bigint AS returned, sum(fetched)::bigint AS fetched,
      max(vacuum_count) AS vacuum_count, max(autovacuum_count) AS autovacuum_count,
      max(last_vacuum) AS last_vacuum, max(last_autovacuum) AS last_autovacuum,
      max(last_analyze) AS last_analyze, max(last_autoanalyze) AS last_autoanalyze
    FROM reports GROUP BY name
  ) r USING (name, shards)
)
