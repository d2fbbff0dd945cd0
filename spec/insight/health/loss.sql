{#- What it costs to end the session `a` of pg_stat_activity. -#}
CASE WHEN a.backend_xid IS NULL THEN ' It has written nothing yet, but ending it rolls back its transaction and fails its client.'
  ELSE ' Ending it rolls back its uncommitted changes, and that work is lost: ask its owner first.' END
