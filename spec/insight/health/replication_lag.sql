WITH replicas (object, behind, delay, paused) AS (
  SELECT format('replica %s (pid %s)', application_name, pid), {% include "wal_position.sql" %} - replay_lsn, replay_lag, false
  FROM pg_stat_replication WHERE state <> 'backup'
  UNION ALL
  SELECT 'this standby', {% include "wal_position.sql" %} - pg_last_wal_replay_lsn(), now() - pg_last_xact_replay_timestamp(),
    pg_is_wal_replay_paused()
  WHERE pg_is_in_recovery()
),
findings (severity, weight, object, evidence, fix) AS (
  SELECT CASE WHEN behind >= 2 ^ 30 THEN 'critical' ELSE 'warning' END, behind, object,
    format('Replication lag of %s%s.%s', pg_size_pretty(behind), ' and ' || date_trunc('second', delay),
      CASE WHEN paused THEN ' Replay is paused.' END),
    CASE WHEN paused THEN 'SELECT pg_wal_replay_resume();'
      ELSE '/* needs a person on the replica, to see what holds replay up */ SELECT pg_is_wal_replay_paused(), wait_event FROM pg_stat_activity WHERE backend_type = ''startup'';' END
  -- With nothing left to replay, an old last commit only means that the primary is quiet.
  FROM replicas WHERE paused OR behind >= 2 ^ 24 OR behind >= 2 ^ 16 AND delay >= '1 min'
  UNION ALL
  SELECT 'warning', 0, 'this standby', 'It is not streaming from a primary, so its data may be old.',
    '/* the server''s log has the cause */ SELECT pg_last_wal_replay_lsn(), pg_last_xact_replay_timestamp();'
  WHERE pg_is_in_recovery() AND NOT EXISTS (SELECT FROM pg_stat_wal_receiver)
    AND pg_last_wal_receive_lsn() IS NOT NULL
  UNION ALL
  SELECT 'unchecked', 0, NULL, format('Role %I may not see the lag of %s replica(s). A person can show it with GRANT pg_read_all_stats.', current_user, count(*)), NULL
  FROM pg_stat_replication WHERE state IS NULL HAVING count(*) > 0
)
{% include "ranked.sql" %}
