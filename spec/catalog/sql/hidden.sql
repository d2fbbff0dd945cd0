{#- CTEs of what the connection's policy hides: its tables and views, the objects whose definition
    names one of those or a denied column, and the names that nothing else has. The gate supplies `pg_wright`. -#}
hidden AS (SELECT oid FROM pg_wright.hidden_tables),
revealing AS (SELECT classid, objid FROM pg_wright.revealing),
hidden_names AS (SELECT name FROM pg_wright.hidden_names)
