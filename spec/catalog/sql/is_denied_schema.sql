{#- A condition on pg_namespace `n`. -#}
n.oid IN (SELECT oid FROM pg_wright.hidden_schemas)
