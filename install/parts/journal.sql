CREATE FUNCTION zipper_journal(relation regclass)
  RETURNS TABLE (load_id bigint, seq bigint, action text, committed_at timestamptz, role text, actor text, note text,
    versions_added bigint, versions_changed bigint, versions_removed bigint, undone_by bigint)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_journal IS 'the loads in a table''s journal, oldest first';

CREATE FUNCTION zipper_undo(relation regclass, load_id bigint, dry_run boolean DEFAULT false)
  RETURNS TABLE (undo_id bigint, keys_changed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_undo IS 'give a table the history that its other loads would have given it';

CREATE FUNCTION zipper_internal.known_support(internal) RETURNS internal
  LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'zipper_known_support';
CREATE FUNCTION zipper_known(template anyelement, at timestamptz DEFAULT NULL, load_id bigint DEFAULT NULL)
  RETURNS SETOF anyelement
  LANGUAGE c STABLE SUPPORT zipper_internal.known_support AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_known IS 'the versions as they were stored at a past time, or just after a load';

CREATE FUNCTION zipper_feed(relation regclass, after bigint DEFAULT 0)
  RETURNS TABLE (seq bigint, load_id bigint, change text, key jsonb, old jsonb, new jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_feed IS 'each insert, update and delete of a stored version by the loads after a seq';

-- Logical replication carries no sequence, so a subscriber moves its own past each load that arrives.
CREATE FUNCTION zipper_internal.replicate_record() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_replicate_record';
CREATE TRIGGER replicate BEFORE INSERT ON zipper_internal.record_store
  FOR EACH ROW WHEN (new.kind IN ('C', 'L', 'c')) EXECUTE FUNCTION zipper_internal.replicate_record();
ALTER TABLE zipper_internal.record_store ENABLE REPLICA TRIGGER replicate;

CREATE FUNCTION zipper_trim_journal(relation regclass, before timestamptz) RETURNS TABLE (removed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_trim_journal IS 'take the loads that were committed before a time out of the journal';
