WITH {% include "counted.sql" %},
findings (severity, weight, object, evidence, fix) AS (
  SELECT CASE WHEN dead >= 10000 THEN 'warning' ELSE 'info' END, dead, name,
    format('About %s dead rows beside %s live ones; last vacuumed: %s.%s', dead, live,
      coalesce(date_trunc('second', greatest(last_vacuum, last_autovacuum))::text, 'never'),
      (SELECT ' Autovacuum is off for this table.' FROM pg_class c, pg_options_to_table(c.reloptions)
       WHERE c.oid = counted.oid AND CASE option_name WHEN 'autovacuum_enabled' THEN NOT option_value::boolean END)),
    format('VACUUM (ANALYZE) %s;', name)
  -- Autovacuum starts at a fifth by default, so more than a quarter means that it is behind.
  FROM counted WHERE dead >= 1000 AND dead > greatest(live, reltuples) / 4
  UNION ALL
  SELECT 'warning', 0, name, format('%s is off, so dead rows stay and statistics age.', name),
    format('/* then SELECT pg_reload_conf() */ ALTER SYSTEM SET %s = on;', name)
  FROM unnest(ARRAY['autovacuum', 'track_counts']) name WHERE NOT current_setting(name)::boolean
  UNION ALL
  SELECT 'unchecked', 0, NULL, 'A standby does not count dead rows, changes or the primary''s index scans. Run this on the primary too.', NULL
  WHERE pg_is_in_recovery()
  {% if has_extension("citus") %}
  UNION ALL
  SELECT 'unchecked', 0, NULL, format('%s table(s) have shards on a node that did not report them.', count(*)), NULL
  FROM counted WHERE dead IS NULL HAVING count(*) > 0
  UNION ALL
  SELECT 'unchecked', 0, NULL, 'Locks, connections, wraparound, the cache and index bloat are checked on this node alone.', NULL
  FROM pg_dist_partition HAVING count(*) > 0
  {% endif %}
)
{% include "ranked.sql" %}
