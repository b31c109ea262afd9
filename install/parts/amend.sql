CREATE FUNCTION zipper_rollback(relation regclass, to_date timestamptz, dry_run boolean DEFAULT false,
    force boolean DEFAULT false) RETURNS TABLE (removed bigint, reopened bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_rollback IS 'forget every observation later than to_date';

CREATE FUNCTION zipper_rollback_preview(relation regclass, to_date timestamptz) RETURNS TABLE (action text, data jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_rollback_preview IS 'the rows that zipper_rollback would remove or reopen';

CREATE FUNCTION zipper_retract(relation regclass, at timestamptz, dry_run boolean DEFAULT false,
    key jsonb DEFAULT NULL)
  RETURNS TABLE (keys_changed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_retract IS 'forget the observations of one date, and keep the later ones';

CREATE FUNCTION zipper_correct(relation regclass, key jsonb, changes jsonb, from_date timestamptz,
    to_date timestamptz DEFAULT NULL, dry_run boolean DEFAULT false)
  RETURNS TABLE (load_id bigint, versions_changed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_correct IS 'change or delete what one key held during a period';

CREATE FUNCTION zipper_compact(relation regclass, dry_run boolean DEFAULT false) RETURNS TABLE (removed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_compact IS 'join the neighbouring versions that are equal in all compared columns';

CREATE FUNCTION zipper_prune(relation regclass, before timestamptz, dry_run boolean DEFAULT false)
  RETURNS TABLE (removed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_prune IS 'remove the versions that are no longer in force at a time';

CREATE FUNCTION zipper_erase(relation regclass, key jsonb, dry_run boolean DEFAULT false,
    tell_feed boolean DEFAULT false) RETURNS TABLE (removed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_erase IS 'remove one key from every version and from zipper''s own records';

CREATE FUNCTION zipper_check(relation regclass) RETURNS TABLE (problem text, key jsonb, detail text)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_check IS 'list duplicate, overlapping, inverted and wrongly flagged versions';

CREATE FUNCTION zipper_repair(relation regclass, dry_run boolean DEFAULT false)
  RETURNS TABLE (problem text, key jsonb, detail text)
  LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_repair IS 'mend what zipper_check lists; rows that cannot be kept go to <table>_rejected';

-- The trigger by which <table>_rejected names its table.
CREATE FUNCTION zipper_internal.rejected_from() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';
