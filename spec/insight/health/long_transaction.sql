WITH transactions (object, age, idle, fix, loss) AS (
  SELECT {% include "session.sql" %}, now() - a.xact_start,
    CASE WHEN starts_with(a.state, 'idle') THEN now() - a.state_change END, format('SELECT pg_terminate_backend(%s);', a.pid),
    {% include "loss.sql" %}
  FROM pg_stat_activity a
  WHERE a.datname = current_database() AND a.backend_type = 'client backend' AND a.xact_start IS NOT NULL
    -- One in a queue for a lock, at its head or behind, is told of by blocking_lock.
    AND a.pid <> ALL (ARRAY(SELECT unnest(pid || pg_blocking_pids(pid)) FROM pg_locks WHERE NOT granted AND pid IS NOT NULL))
  UNION ALL
  SELECT format('prepared transaction %L', gid), now() - prepared, now() - prepared,
    format('/* or COMMIT PREPARED, as its coordinator decided */ ROLLBACK PREPARED %L;', gid), NULL
  FROM pg_prepared_xacts WHERE database = current_database()
),
findings (severity, weight, object, evidence, fix) AS (
  SELECT CASE WHEN age >= '1 h' THEN 'critical' WHEN age >= '5 min' OR idle >= '1 min' THEN 'warning' ELSE 'info' END,
    extract(epoch FROM age), object,
    format('A transaction open for %s%s. It keeps its locks, and can hold vacuum back.%s',
      date_trunc('second', age), ', and idle for ' || date_trunc('second', idle), loss),
    fix
  FROM transactions WHERE age >= '1 min' OR idle >= '2 s'
  UNION ALL
  SELECT 'unchecked', 0, NULL, format('Role %I sees only its own transactions. A person can show it all with GRANT pg_read_all_stats.', current_user), NULL
  WHERE NOT pg_has_role('pg_read_all_stats', 'USAGE')
)
{% include "ranked.sql" %}
