CREATE FUNCTION zipper_gaps(relation regclass) RETURNS TABLE (since timestamptz, until timestamptz, reason text)
  LANGUAGE c STABLE ROWS 2 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_gaps IS 'the stretches of time in which a history missed the writes to its source';

-- From -infinity, it gives the history's start. Without until it opens a gap, and without since it closes the open one.
CREATE FUNCTION zipper_internal.record_gap(history regclass, since timestamptz, until timestamptz, reason text)
  RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_record_gap';
GRANT EXECUTE ON FUNCTION zipper_internal.record_gap TO PUBLIC;
