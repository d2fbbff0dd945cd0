{#- Ends a check: the worst rows of its CTE `findings`. A row of severity `unchecked` says what the check could not see. -#}
SELECT severity, object, evidence,
  -- Only these kinds of statement run through `execute`. Any other SELECT calls a function that acts on the server.
  CASE WHEN fix ~ '^(ALTER (TABLE|SEQUENCE|DOMAIN)|(CREATE|DROP) INDEX|REINDEX|VACUUM|ANALYZE) '
    OR fix ~ '^(/[*][^*]*[*]/ )?SELECT (pg_stat_get_|.* FROM )' THEN fix
    ELSE '/* needs a person */ ' || fix END AS fix,
  count(*) FILTER (WHERE severity <> 'unchecked') OVER () AS total
FROM findings
ORDER BY array_position(ARRAY['unchecked', 'critical', 'warning', 'info'], severity), weight DESC, object
LIMIT {{ limit }} + (SELECT count(*) FROM findings WHERE severity = 'unchecked')
