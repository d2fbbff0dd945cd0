{#- A condition on pg_stat_statements: the statement ran in this database, and is not pgwright's own housekeeping.
    Statements of one form share the text of the first, so a COMMIT with the mark may be anyone's. -#}
dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND (strpos(query, '/* pgwright */') = 0 OR query LIKE 'COMMIT%')
