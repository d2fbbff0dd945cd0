-- Fails if the transaction's snapshot shows an older definition than the parser reads.
-- $1 are relations whose definitions matter, $2 the names of more, and $3 those of which only the name does.
-- A row that the snapshot shows has been replaced if its xmax has committed. A later xid is less than 2^31 ahead.
SELECT {failure}
FROM (
  SELECT pg_catalog.unnest($1::pg_catalog.oid[]), true
  UNION ALL SELECT pg_catalog.to_regclass(pg_catalog.unnest($2::pg_catalog.text[]))::pg_catalog.oid, true
  UNION ALL SELECT pg_catalog.unnest($3::pg_catalog.oid[]), false) c(oid, is_defined)
WHERE pg_catalog.current_setting('transaction_isolation') <> 'read committed' AND c.oid IS NOT NULL AND (
  SELECT pg_catalog.bool_or(CASE WHEN shown.xmax <> '0' AND xids.ahead < 2147483648
    THEN pg_catalog.pg_xact_status((xids.oldest + xids.ahead)::pg_catalog.text::pg_catalog.xid8) = 'committed' ELSE false END)
  FROM (
    SELECT r.xmax FROM pg_catalog.pg_class r WHERE r.oid = c.oid
    UNION ALL SELECT a.xmax FROM pg_catalog.pg_attribute a WHERE c.is_defined AND a.attrelid = c.oid AND a.attnum > 0
    UNION ALL SELECT w.xmax FROM pg_catalog.pg_rewrite w WHERE c.is_defined AND w.ev_class = c.oid) shown,
  LATERAL (
    SELECT oldest, (shown.xmax::pg_catalog.text::pg_catalog.int8 - oldest) & 4294967295 AS ahead
    FROM (SELECT (SELECT pg_catalog.pg_snapshot_xmin(pg_catalog.pg_current_snapshot())::pg_catalog.text::pg_catalog.int8)) snapshot(oldest)) xids
  -- With no row at all, the relation was made after the snapshot.
) IS NOT FALSE
