{#- A condition on pg_stat_statements: the statement ran in this database, and is not pgwright's own housekeeping.
    Statements of one form share the text of the first, so this may hide anyone's COMMIT, whose work is never counted. -#}
dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND strpos(query, '/* pgwright */') = 0
