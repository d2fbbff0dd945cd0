-- Whether a query finds the same rows as the write that it is cut from, and has no effect. A rule,
-- a policy for one command or a trigger that skips rows may spare some, and a remote table is slow to ask.
SELECT c.relkind IN ('r', 'p') AND NOT c.relhasrules
  AND NOT (pg_catalog.row_security_active(c.oid) AND EXISTS (
    SELECT FROM pg_catalog.pg_policy WHERE polrelid = c.oid AND polcmd <> '*'))
  AND NOT (c.relhastriggers AND EXISTS (
    SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND tgtype & 3 = 3 AND (
      SELECT prosrc ~* 'return\s+null|^suppress_redundant' FROM pg_catalog.pg_proc WHERE oid = tgfoid)))
  AND NOT EXISTS (
    SELECT FROM pg_catalog.pg_proc WHERE proname = ANY (:functions::name[]) AND provolatile = 'v'
      AND proname NOT IN ('random', 'gen_random_uuid', 'clock_timestamp'))
FROM pg_catalog.pg_class c WHERE c.oid = pg_catalog.to_regclass(:table)
