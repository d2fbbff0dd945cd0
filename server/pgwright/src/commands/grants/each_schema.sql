DECLARE
  reader name := {role};
  s record;
  creator name;
BEGIN
  FOR s IN
    SELECT oid, nspname, nspowner FROM pg_catalog.pg_namespace
    WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
      AND {policy}
  LOOP
    -- pg_cron, for one, lets everyone change its tables, and keeps them out by the schema alone.
    IF NOT has_schema_privilege('public', s.oid, 'USAGE') AND EXISTS (
      SELECT FROM pg_catalog.pg_class c, aclexplode(c.relacl) g
      WHERE c.relnamespace = s.oid AND g.grantee = 0 AND g.privilege_type NOT IN ('SELECT', 'REFERENCES'))
    THEN
      RAISE WARNING 'skipped the schema %: whoever may use it may also write to it', s.nspname;
      CONTINUE;
    END IF;
    BEGIN
      EXECUTE format('GRANT USAGE ON SCHEMA %I TO %I', s.nspname, reader);
      EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA %I TO %I', s.nspname, reader);
      EXECUTE format('GRANT SELECT ON ALL SEQUENCES IN SCHEMA %I TO %I', s.nspname, reader);
      FOR creator IN
        SELECT rolname FROM pg_catalog.pg_roles r
        WHERE rolname !~ '^pg_' AND pg_has_role(r.oid, 'USAGE')
          AND (rolname = current_user OR r.oid = s.nspowner
               OR r.oid IN (SELECT relowner FROM pg_catalog.pg_class WHERE relnamespace = s.oid))
      LOOP
        EXECUTE format('ALTER DEFAULT PRIVILEGES FOR ROLE %I IN SCHEMA %I GRANT SELECT ON TABLES TO %I',
                       creator, s.nspname, reader);
      END LOOP;
    EXCEPTION WHEN insufficient_privilege THEN
      RAISE WARNING 'skipped the schema %: %', s.nspname, SQLERRM;
    END;
  END LOOP;
END
