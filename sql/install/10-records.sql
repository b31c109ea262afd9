\echo Use "CREATE EXTENSION zipper" to load this file. \quit

-- Nothing in this schema is an interface. Restoring a table's triggers needs USAGE on it.
CREATE SCHEMA zipper_internal;
GRANT USAGE ON SCHEMA zipper_internal TO PUBLIC;
COMMENT ON SCHEMA zipper_internal IS 'internals of the zipper extension';

-- A table's OID that is dumped as the table's name.
CREATE TYPE zipper_internal.table_reference;
CREATE FUNCTION zipper_internal.table_reference_in(cstring) RETURNS zipper_internal.table_reference
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_table_reference_in';
CREATE FUNCTION zipper_internal.table_reference_out(zipper_internal.table_reference) RETURNS cstring
  LANGUAGE internal STABLE STRICT AS 'regclassout';
CREATE TYPE zipper_internal.table_reference (
  INPUT = zipper_internal.table_reference_in, OUTPUT = zipper_internal.table_reference_out, LIKE = oid);
CREATE CAST (zipper_internal.table_reference AS oid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (oid AS zipper_internal.table_reference) WITHOUT FUNCTION AS ASSIGNMENT;

-- Times in both tables are days or microseconds since 2000-01-01, as the tracked table's period columns hold them.

-- Batches of observations that the versions do not show.
CREATE TABLE zipper_internal.evidence (
  relation zipper_internal.table_reference NOT NULL,
  last_at bigint NOT NULL,
  first_at bigint NOT NULL,
  -- The key columns that each entry names, one bit each: all for a sighting, some for a scoped snapshot, none for
  -- a full one. -1 marks the time before which the table was pruned.
  key_columns integer NOT NULL,
  times bigint[],   -- NULL if all entries have one time
  numbers bigint[], -- the entries' values one after another, if all are integers,
  texts text[]      -- or else as text
);
ALTER TABLE zipper_internal.evidence
  ALTER numbers SET STORAGE EXTERNAL, ALTER texts SET STORAGE EXTERNAL, REPLICA IDENTITY FULL;
CREATE INDEX evidence_by_time ON zipper_internal.evidence (relation oid_ops, last_at);

CREATE TABLE zipper_internal.loads (
  load_id bigserial,
  relation zipper_internal.table_reference NOT NULL,
  action text NOT NULL,
  first_at bigint,
  last_at bigint,
  dated boolean NOT NULL,
  days date[] NOT NULL, -- of a merge, those still in force
  source text,
  source_rows bigint,
  inserted bigint NOT NULL,
  updated bigint NOT NULL,
  deleted bigint NOT NULL,
  unchanged bigint NOT NULL,
  role text NOT NULL,
  started_at timestamptz NOT NULL,
  duration interval NOT NULL,
  undone boolean NOT NULL DEFAULT false
);
ALTER TABLE zipper_internal.loads REPLICA IDENTITY FULL;
CREATE INDEX loads_by_table ON zipper_internal.loads (relation oid_ops, load_id);

-- A dump has no temporary tables, and they go without an event that would remove their records.
SELECT pg_catalog.pg_extension_config_dump('zipper_internal.evidence',
  $$WHERE relation::oid IN (SELECT oid FROM pg_class WHERE relpersistence <> 't')$$);
SELECT pg_catalog.pg_extension_config_dump('zipper_internal.loads',
  $$WHERE relation::oid IN (SELECT oid FROM pg_class WHERE relpersistence <> 't')$$);
SELECT pg_catalog.pg_extension_config_dump('zipper_internal.loads_load_id_seq', '');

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

