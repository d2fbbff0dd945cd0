{#- A CTE of the columns that are masked, or made from masked ones. -#}
protected AS (SELECT relid, attnum FROM pg_wright.protected_columns)
