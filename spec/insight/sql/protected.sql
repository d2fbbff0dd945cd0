{#- A CTE of the columns that are masked, or made from masked ones. -#}
protected AS (SELECT 0::oid AS relid, 0::int2 AS attnum WHERE false /* pgwright */)
