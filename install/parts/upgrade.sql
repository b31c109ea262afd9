-- Where a dump of release 0.1.0 puts its records. Like zipper_internal.records, both are always empty.
CREATE TABLE zipper_internal.evidence (relation zipper_internal.table_reference NOT NULL, last_at bigint, first_at bigint,
  key_columns integer, times bigint[], numbers bigint[], texts text[]);
CREATE TABLE zipper_internal.loads (load_id bigint, relation zipper_internal.table_reference NOT NULL, action text,
  first_at bigint, last_at bigint, dated boolean, days date[], source text, source_rows bigint, inserted bigint,
  updated bigint, deleted bigint, unchanged bigint, role text, started_at timestamptz, duration interval, undone boolean);

-- It holds each row, and converts what it can when the statement ends. src/upgrade/records.h explains why.
CREATE FUNCTION zipper_internal.restore_old_records() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_restore_old_records';
CREATE TRIGGER restore BEFORE INSERT ON zipper_internal.evidence
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.restore_old_records();
CREATE TRIGGER restore BEFORE INSERT ON zipper_internal.loads
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.restore_old_records();
CREATE TRIGGER convert AFTER INSERT ON zipper_internal.evidence EXECUTE FUNCTION zipper_internal.restore_old_records();
CREATE TRIGGER convert AFTER INSERT ON zipper_internal.loads EXECUTE FUNCTION zipper_internal.restore_old_records();
CREATE TRIGGER convert AFTER INSERT ON zipper_internal.records EXECUTE FUNCTION zipper_internal.restore_old_records();
ALTER TABLE zipper_internal.evidence ENABLE ALWAYS TRIGGER restore, ENABLE ALWAYS TRIGGER convert;
ALTER TABLE zipper_internal.loads ENABLE ALWAYS TRIGGER restore, ENABLE ALWAYS TRIGGER convert;
ALTER TABLE zipper_internal.records ENABLE ALWAYS TRIGGER convert;
