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

-- A dump would repeat the comment, which only a superuser can restore.
COMMENT ON EXTENSION zipper IS NULL;
