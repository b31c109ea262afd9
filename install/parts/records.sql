-- A set of records, column by column, with each value in its own type.
CREATE TYPE zipper_internal.batch;
CREATE FUNCTION zipper_internal.batch_in(cstring) RETURNS zipper_internal.batch
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_batch_in';
CREATE FUNCTION zipper_internal.batch_out(zipper_internal.batch) RETURNS cstring
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_batch_out';
CREATE TYPE zipper_internal.batch (
  INPUT = zipper_internal.batch_in, OUTPUT = zipper_internal.batch_out, INTERNALLENGTH = VARIABLE, STORAGE = external);

-- A logical subscriber finds the row to delete by comparing all its columns.
CREATE FUNCTION zipper_internal.batch_equal(zipper_internal.batch, zipper_internal.batch) RETURNS boolean
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_batch_equal';
CREATE FUNCTION zipper_internal.batch_hash(zipper_internal.batch) RETURNS integer
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_batch_hash';
CREATE OPERATOR zipper_internal.= (
  FUNCTION = zipper_internal.batch_equal, LEFTARG = zipper_internal.batch, RIGHTARG = zipper_internal.batch);
CREATE OPERATOR CLASS zipper_internal.batch_ops DEFAULT FOR TYPE zipper_internal.batch USING hash AS
  OPERATOR 1 zipper_internal.=, FUNCTION 1 zipper_internal.batch_hash(zipper_internal.batch);

-- All records of all tables. src/records/store.h explains the columns.
CREATE TABLE zipper_internal.record_store (
  relation zipper_internal.table_reference NOT NULL,
  mask integer NOT NULL,
  first bigint NOT NULL,
  last bigint NOT NULL,
  hashing integer NOT NULL,
  bucket integer NOT NULL,
  first_slot integer NOT NULL,
  last_slot integer NOT NULL,
  kind "char" NOT NULL,
  records zipper_internal.batch NOT NULL
) WITH (toast_tuple_target = 8160);
-- The planner's statistics would keep samples of erased values.
ALTER TABLE zipper_internal.record_store REPLICA IDENTITY FULL, ALTER records SET STATISTICS 0;
CREATE INDEX records_by_order ON zipper_internal.record_store (relation oid_ops, kind, last, first) WHERE kind <> 'r';
CREATE INDEX records_by_key ON zipper_internal.record_store
  (relation oid_ops, kind, mask, hashing, bucket, last, first, first_slot, last_slot) WHERE kind >= 'a';

-- No role is granted anything on it. One that is all the same sees only what it may read in the tables.
CREATE FUNCTION zipper_internal.may_read(relation oid) RETURNS boolean
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_may_read';
ALTER TABLE zipper_internal.record_store ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON zipper_internal.record_store FOR SELECT USING (zipper_internal.may_read(relation));

CREATE SEQUENCE zipper_internal.loads_load_id_seq;
-- The time of the last transaction that wrote a followed history. src/follow/commit_clock.cpp explains it.
CREATE SEQUENCE zipper_internal.commit_clock;

-- The tracked tables that are unlogged. Whatever empties them empties this too.
CREATE UNLOGGED TABLE zipper_internal.crash_markers (relation zipper_internal.table_reference NOT NULL);
CREATE INDEX crash_markers_by_table ON zipper_internal.crash_markers (relation oid_ops);

-- A dump takes this table, which is always empty. Its filter adds the records of the dumped tables that the role may
-- read, and its trigger puts back those of the tables that the restoring role owns.
CREATE TABLE zipper_internal.records (
  of_table zipper_internal.table_reference NOT NULL,
  kind text,       -- these two are filled by a dump of release 0.2.0,
  record jsonb,
  filing bigint[], -- and these by any later one
  batch text
);
CREATE FUNCTION zipper_internal.dump_records(relation regclass DEFAULT NULL) RETURNS SETOF zipper_internal.records
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'zipper_dump_records';
SELECT pg_catalog.pg_extension_config_dump('zipper_internal.records',
  'WHERE false UNION ALL SELECT * FROM zipper_internal.dump_records()');
CREATE FUNCTION zipper_internal.restore_record() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_restore_record';
CREATE TRIGGER restore BEFORE INSERT ON zipper_internal.records
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.restore_record();
ALTER TABLE zipper_internal.records ENABLE ALWAYS TRIGGER restore;

GRANT EXECUTE ON FUNCTION zipper_internal.dump_records, zipper_internal.may_read TO PUBLIC;
