-- The sessions in the way of the backend $1, or else those with a lock on the tables $2, with that table's place in the list.
WITH locks AS MATERIALIZED (
  SELECT pid, relation, mode, granted FROM pg_catalog.pg_locks
  WHERE locktype = 'relation' AND mode <> 'SIReadLock' AND pid IS DISTINCT FROM pg_catalog.pg_backend_pid()
    AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())
)
SELECT pg_catalog.json_build_object('pid', nullif(found.pid, 0), 'role', a.usename, 'application', nullif(a.application_name, ''),
  'state', a.state, 'seconds', pg_catalog.abs(extract(epoch FROM pg_catalog.clock_timestamp() - a.xact_start))::int8,
  'mode', found.mode, 'is_queued', found.granted IS FALSE), found.place
FROM (
  SELECT blocker AS pid, l.mode, l.granted, 0 AS place FROM pg_catalog.unnest(pg_catalog.pg_blocking_pids($1::int)) blocker
  LEFT JOIN locks l ON l.pid = blocker AND l.relation = (SELECT relation FROM locks WHERE pid = $1::int AND NOT granted LIMIT 1)
  UNION ALL
  SELECT l.pid, l.mode, l.granted, needed.place - 1 FROM pg_catalog.unnest($2::text[]) WITH ORDINALITY needed(name, place)
  JOIN locks l ON l.relation = pg_catalog.to_regclass(needed.name)
) found
LEFT JOIN pg_catalog.pg_stat_activity a ON a.pid = found.pid
