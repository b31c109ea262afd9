CREATE FUNCTION zipper_travel(at timestamptz, local boolean DEFAULT false, unfollowed text DEFAULT 'refuse') RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_travel IS 'read followed tables as they were at a time; NULL returns to the present';
-- Policies and the functions that check rights travel too, so a traveller gets past rights back.
REVOKE EXECUTE ON FUNCTION zipper_travel FROM PUBLIC;
-- Nor is ALTER DEFAULT PRIVILEGES meant to hand that out.
DO $$
DECLARE
  granted pg_catalog.regrole;
BEGIN
  FOR granted IN
    SELECT a.grantee FROM pg_catalog.pg_proc p, pg_catalog.aclexplode(p.proacl) a
    WHERE p.oid = 'zipper_travel(timestamptz, boolean, text)'::pg_catalog.regprocedure::pg_catalog.oid
      AND a.grantee <> p.proowner
  LOOP
    EXECUTE pg_catalog.format('REVOKE ALL ON FUNCTION zipper_travel(timestamptz, boolean, text) FROM %s', granted);
  END LOOP;
END $$;

CREATE FUNCTION zipper_travel_time() RETURNS timestamptz LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_travel_time IS 'the time that zipper_travel went to, or NULL in the present';
