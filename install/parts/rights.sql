-- The rights on the internal tables. This part comes last, so that it finds them all.

-- ALTER DEFAULT PRIVILEGES may have opened the new tables to other roles.
DO $$
DECLARE
  granted record;
BEGIN
  FOR granted IN
    SELECT DISTINCT c.oid::pg_catalog.regclass AS relation, a.grantee
    FROM pg_catalog.pg_class c, pg_catalog.aclexplode(c.relacl) a
    WHERE c.relnamespace = 'zipper_internal'::pg_catalog.regnamespace::pg_catalog.oid AND a.grantee <> c.relowner
  LOOP
    EXECUTE pg_catalog.format('REVOKE ALL ON %s FROM %s', granted.relation,
      CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::pg_catalog.regrole::pg_catalog.text END);
  END LOOP;
END $$;

GRANT SELECT, INSERT ON zipper_internal.records TO PUBLIC;
GRANT INSERT ON zipper_internal.evidence, zipper_internal.loads TO PUBLIC;
GRANT SELECT, INSERT, UPDATE, DELETE ON zipper_internal.own_streams TO PUBLIC;
GRANT SELECT, INSERT ON zipper_internal.streams TO PUBLIC;
