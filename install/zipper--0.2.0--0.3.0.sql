\echo Use "ALTER EXTENSION zipper UPDATE" to load this file. \quit

-- A connection that still runs release 0.1.0 finds tracked tables by this name, and would call their settings damaged.
ALTER FUNCTION zipper_internal.write_row RENAME TO version_row;

-- The functions now name the library with its release, which stops connections that have loaded an older one.
DO $$
DECLARE
  definition text;
BEGIN
  FOR definition IN
    SELECT pg_catalog.pg_get_functiondef(p.oid)
    FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_depend ON (classid, objid, deptype) = (p.tableoid, p.oid, 'e')
      JOIN pg_catalog.pg_extension e ON (refclassid, refobjid) = (e.tableoid, e.oid)
    WHERE extname = 'zipper' AND probin = 'zipper'
  LOOP
    EXECUTE pg_catalog.replace(definition, 'AS ''zipper''', 'AS ''MODULE_PATHNAME''');
  END LOOP;
END $$;
