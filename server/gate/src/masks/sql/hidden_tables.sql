-- The OID of each denied table, and of its partitions, children, indexes and sequences.
(WITH RECURSIVE hidden(oid) AS (
  SELECT c.oid FROM pg_catalog.pg_class c
  WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'f', 'v', 'm') AND {is_denied_table}
  UNION
  SELECT next.oid FROM hidden h, LATERAL (
    SELECT i.inhrelid AS oid FROM pg_catalog.pg_inherits i WHERE i.inhparent = h.oid
    UNION ALL
    SELECT i.indexrelid FROM pg_catalog.pg_index i WHERE i.indrelid = h.oid
    UNION ALL
    SELECT d.objid FROM pg_catalog.pg_depend d
    WHERE d.refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass AND d.refobjid = h.oid
      AND d.classid = d.refclassid AND d.deptype IN ('a', 'i') OFFSET 0) next)
SELECT oid FROM hidden)
