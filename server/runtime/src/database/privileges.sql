-- One example of each way in which the session's role, or a role that it can become, could change something.
-- A right that everyone has comes with the statement that revokes it. A row of nulls is a right that an extension gave
-- everyone on its own table, as pg_net does, which no role can be made without.
-- Grantee 0 is PUBLIC. OIDs from 16384 are objects that users made, which leaves out PostgreSQL's default grants.
WITH mine AS MATERIALIZED (
  SELECT * FROM pg_catalog.pg_roles r WHERE pg_catalog.pg_has_role(session_user, r.oid, 'MEMBER')
    AND pg_catalog.current_setting('is_superuser') = 'off'
), ids AS MATERIALIZED (
  SELECT pg_catalog.array_agg(oid) || 0::oid AS ids FROM mine
)
(SELECT CASE WHEN rolname = session_user THEN 'has ' ELSE 'is a member of ' || rolname || ', which has ' END
        || CASE WHEN rolsuper THEN 'SUPERUSER' WHEN rolcreaterole THEN 'CREATEROLE' WHEN rolcreatedb THEN 'CREATEDB' ELSE 'REPLICATION' END,
   NULL::text
 FROM mine WHERE rolsuper OR rolcreaterole OR rolcreatedb OR rolreplication LIMIT 1)
UNION ALL
(SELECT 'is a member of ' || rolname, NULL FROM mine
 WHERE rolname IN ('pg_write_all_data', 'pg_write_server_files', 'pg_read_server_files', 'pg_execute_server_program',
                   'pg_signal_backend', 'pg_signal_autovacuum_worker', 'pg_checkpoint', 'pg_maintain', 'pg_create_subscription')
 LIMIT 1)
UNION ALL
-- Every owned object of this database, and the database itself, has a row here.
(SELECT 'owns ' || pg_catalog.pg_describe_object(d.classid, d.objid, 0), NULL
 FROM pg_catalog.pg_shdepend d, ids, pg_catalog.pg_database here
 WHERE here.datname = pg_catalog.current_database() AND d.deptype = 'o' AND d.refobjid = ANY (ids)
   AND (d.dbid = here.oid OR d.classid = 'pg_catalog.pg_database'::pg_catalog.regclass AND d.objid = here.oid)
   AND d.classid <> ALL ('{pg_catalog.pg_default_acl,pg_catalog.pg_user_mapping}'::pg_catalog.regclass[])
   AND NOT (d.classid = 'pg_catalog.pg_class'::pg_catalog.regclass
            AND (SELECT c.relpersistence = 't' FROM pg_catalog.pg_class c WHERE c.oid = d.objid))
 LIMIT 1)
UNION ALL
(SELECT DISTINCT ON (is_extensions)
   CASE WHEN NOT is_extensions THEN 'has ' || g.privilege_type || ' on ' || name || CASE WHEN g.grantee = 0 THEN ', as PUBLIC does' ELSE '' END END,
   CASE WHEN g.grantee = 0 AND NOT is_extensions THEN pg_catalog.format('REVOKE %s ON %s FROM PUBLIC;',
     (SELECT pg_catalog.string_agg(privilege_type, ', ') FROM pg_catalog.aclexplode(c.relacl)
      WHERE grantee = 0 AND privilege_type NOT IN ('SELECT', 'REFERENCES')), name) END
 FROM pg_catalog.pg_class c, ids, pg_catalog.aclexplode(c.relacl) g,
   CAST(c.oid::pg_catalog.regclass AS text) AS name,
   LATERAL (SELECT g.grantee = 0 AND EXISTS (
     SELECT FROM pg_catalog.pg_depend d
     WHERE d.classid = 'pg_catalog.pg_class'::pg_catalog.regclass AND d.objid = c.oid AND d.deptype = 'e')) AS given(is_extensions)
 WHERE c.relacl IS NOT NULL AND (c.oid >= 16384 OR g.grantee <> 0) AND c.relpersistence <> 't'
   AND g.grantee = ANY (ids) AND g.privilege_type NOT IN ('SELECT', 'REFERENCES')
   -- A right in a schema that cannot be used is no right.
   AND EXISTS (SELECT FROM mine WHERE pg_catalog.has_schema_privilege(mine.oid, c.relnamespace, 'USAGE'))
 ORDER BY is_extensions, g.grantee = 0)
UNION ALL
(SELECT 'has ' || g.privilege_type || ' on a column of ' || a.attrelid::pg_catalog.regclass::text,
   CASE WHEN g.grantee = 0 THEN pg_catalog.format('REVOKE INSERT, UPDATE ON %s FROM PUBLIC;', a.attrelid::pg_catalog.regclass) END
 FROM pg_catalog.pg_attribute a, ids, pg_catalog.aclexplode(a.attacl) g
 WHERE a.attacl IS NOT NULL AND NOT a.attisdropped AND g.grantee = ANY (ids) AND g.privilege_type IN ('INSERT', 'UPDATE')
   AND EXISTS (SELECT FROM mine WHERE pg_catalog.has_schema_privilege(
     mine.oid, (SELECT relnamespace FROM pg_catalog.pg_class WHERE oid = a.attrelid), 'USAGE'))
 LIMIT 1)
UNION ALL
(SELECT 'has CREATE on the schema ' || n.nspname,
   CASE WHEN g.grantee = 0 THEN pg_catalog.format('REVOKE CREATE ON SCHEMA %I FROM PUBLIC;', n.nspname) END
 FROM pg_catalog.pg_namespace n, ids, pg_catalog.aclexplode(n.nspacl) g
 WHERE g.grantee = ANY (ids) AND g.privilege_type = 'CREATE' AND (g.grantee <> 0 OR n.nspname <> 'public')
 LIMIT 1)
UNION ALL
(SELECT 'has CREATE on the database',
   CASE WHEN g.grantee = 0 THEN pg_catalog.format('REVOKE CREATE ON DATABASE %I FROM PUBLIC;', d.datname) END
 FROM pg_catalog.pg_database d, ids, pg_catalog.aclexplode(d.datacl) g
 WHERE d.datname = pg_catalog.current_database() AND g.grantee = ANY (ids) AND g.privilege_type = 'CREATE'
 LIMIT 1)
UNION ALL
-- Grants to these roles by name on PostgreSQL's own dangerous functions, and on settings.
(SELECT 'has a grant on ' || pg_catalog.pg_describe_object(d.classid, d.objid, 0), NULL
 FROM pg_catalog.pg_shdepend d, ids
 WHERE d.deptype = 'a' AND d.refobjid = ANY (ids)
   AND d.dbid IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()))
   AND (d.classid = pg_catalog.to_regclass('pg_catalog.pg_parameter_acl')
        OR d.classid = 'pg_catalog.pg_proc'::pg_catalog.regclass AND d.objid < 16384 AND (
          SELECT p.proname ~ '^(lo_|pg_(read|reload|rotate|promote|stat_reset|switch|backup|wal_replay|create))'
          FROM pg_catalog.pg_proc p WHERE p.oid = d.objid))
 LIMIT 1)
