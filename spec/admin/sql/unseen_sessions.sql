{#- A notice for the sessions of this database that PostgreSQL does not let the role look into. -#}
SELECT format('Role %I cannot see what %s session(s) of other roles are doing. To show them, a person can run: GRANT pg_read_all_stats TO %1$I',
  current_user, count(*)) AS notice
FROM pg_stat_activity
WHERE datname = current_database() AND usename IS NOT NULL AND backend_type IS NULL
HAVING count(*) > 0
