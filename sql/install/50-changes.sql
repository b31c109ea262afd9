CREATE FUNCTION zipper_diff(relation regclass, from_date timestamptz, to_date timestamptz)
  RETURNS TABLE (change text, key jsonb, columns text[], old jsonb, new jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_diff IS 'the net insert, update or delete of each key between two times';

CREATE FUNCTION zipper_changes(relation regclass, from_date timestamptz, to_date timestamptz)
  RETURNS TABLE (at timestamptz, change text, key jsonb, columns text[], old jsonb, new jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_changes IS 'each insert, update and delete after from_date, up to and including to_date';

CREATE FUNCTION zipper_rollback_preview(relation regclass, to_date timestamptz) RETURNS TABLE (action text, data jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_rollback_preview IS 'the rows that zipper_rollback would remove or reopen';
