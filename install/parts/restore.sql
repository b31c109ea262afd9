CREATE FUNCTION zipper_restore(relation regclass, at timestamptz, key jsonb DEFAULT NULL, dry_run boolean DEFAULT false,
    columns text DEFAULT NULL, related boolean DEFAULT false, force boolean DEFAULT false)
  RETURNS TABLE (inserted bigint, updated bigint, deleted bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_restore IS 'make one key, or all, what it was at a time, by a new write';

CREATE FUNCTION zipper_restore_all(at timestamptz, relations regclass[] DEFAULT NULL, dry_run boolean DEFAULT false,
    force boolean DEFAULT false) RETURNS TABLE (relation regclass, inserted bigint, updated bigint, deleted bigint)
  LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_restore_all IS 'make several followed tables what they were at a time, by new writes';

CREATE FUNCTION zipper_revert(at timestamptz, dry_run boolean DEFAULT false, force boolean DEFAULT false)
  RETURNS TABLE (relation regclass, change text, key jsonb, columns text[], old jsonb, new jsonb)
  LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_revert IS 'take one transaction back, by new writes';

-- The value in the type of `sample`, with its length or scale, if nothing is lost by that. Otherwise NULL.
CREATE FUNCTION zipper_internal.fit(value "any", sample anyelement) RETURNS anyelement
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'zipper_fit';
GRANT EXECUTE ON FUNCTION zipper_internal.fit TO PUBLIC;
