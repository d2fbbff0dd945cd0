{#- A notice for the Citus nodes whose shards shards.sql cannot learn about. -#}
SELECT format('%s of the cluster''s nodes did not report their shards, so the figures of the tables there are null.', count(*))
FROM run_command_on_all_nodes('SELECT count(*) FROM pg_dist_shard')
WHERE NOT success OR result <> (SELECT count(*) FROM pg_dist_shard)::text
HAVING count(*) > 0
