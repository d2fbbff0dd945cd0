-- Changes whenever the grants, a column, an index, a trigger, a partition or a definition in `beneath` does.
(SELECT concat(max(oid), ' ', count(*)) FROM pg_catalog.pg_ts_config) || (
    SELECT string_agg(concat(' ', oid, ' ', xmin, pg_table_is_visible(oid), row_security_active(oid),
        ARRAY(SELECT xmin FROM pg_catalog.pg_attribute WHERE attrelid = member.oid AND attnum > 0),
        ARRAY(SELECT xmin FROM pg_catalog.pg_index WHERE indrelid = member.oid),
        ARRAY(SELECT oid FROM pg_catalog.pg_trigger WHERE tgrelid = member.oid),
        ARRAY(SELECT xmin FROM pg_catalog.pg_rewrite WHERE ev_class = member.oid),
        ARRAY(SELECT inhrelid FROM pg_catalog.pg_inherits WHERE inhparent = member.oid)), '' ORDER BY oid)
    FROM pg_catalog.pg_class member WHERE oid = ANY (ARRAY(SELECT oid FROM beneath)))
