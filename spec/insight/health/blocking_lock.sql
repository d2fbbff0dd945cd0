WITH RECURSIVE {% include "../sql/visible.sql" %},
locks AS MATERIALIZED (
  SELECT * FROM pg_locks
  WHERE (NOT granted OR locktype = 'tuple') AND pid IN (SELECT pid FROM pg_stat_activity WHERE datname = current_database())
),
waits AS MATERIALIZED (
  SELECT w.pid, unnest(pg_blocking_pids(w.pid)) AS blocker, greatest(clock_timestamp() - w.waitstart, '0') AS waited,
    -- A wait for a row is a wait for a transaction, and the table shows only in the waiter's tuple lock.
    (SELECT c.oid::regclass::text FROM visible c
     WHERE c.oid = coalesce(w.relation, (SELECT min(relation) FROM locks t WHERE t.pid = w.pid))) AS wanted
  FROM locks w WHERE NOT w.granted
),
-- Each waiter, under the session at the head of its queue.
queues AS (
  SELECT blocker AS head, pid, waited, wanted FROM waits WHERE blocker NOT IN (SELECT pid FROM waits)
  UNION
  SELECT q.head, w.pid, w.waited, w.wanted FROM queues q JOIN waits w ON w.blocker = q.pid
),
findings (severity, weight, object, evidence, fix) AS (
  SELECT CASE WHEN max(waited) >= '30 s' THEN 'critical' WHEN max(waited) >= '100 ms' THEN 'warning' ELSE 'info' END, count(*),
    -- A prepared transaction has no process.
    coalesce((SELECT {% include "session.sql" %} FROM pg_stat_activity a WHERE a.pid = head),
      CASE head WHEN 0 THEN 'a prepared transaction' ELSE 'pid ' || head END),
    format('Its lock%s blocks %s session(s) (pid %s), for up to %s s.', ' on ' || string_agg(DISTINCT wanted, ', '), count(DISTINCT pid),
      array_to_string((array_agg(DISTINCT pid))[:10], ', '), round(extract(epoch FROM max(waited)), 1))
      || coalesce((SELECT concat(' Its transaction has been open for ' || date_trunc('second', now() - a.xact_start) || '.',
          {% include "loss.sql" %}) FROM pg_stat_activity a WHERE a.pid = head), ''),
    CASE head WHEN 0 THEN '/* then COMMIT PREPARED or ROLLBACK PREPARED */ SELECT gid, prepared, owner FROM pg_prepared_xacts;'
      ELSE format('SELECT pg_terminate_backend(%s);', head) END
  FROM queues GROUP BY head
)
{% include "ranked.sql" %}
