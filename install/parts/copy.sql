-- What the command "zipper copy" calls: the first on each source, the others on the target, in this order.
CREATE FUNCTION zipper_internal.describe_source(relation regclass)
  RETURNS TABLE (settings text[], key text, is_parent boolean, has_records boolean, rejected regclass)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_describe_source';

-- Each element of sources is the text of one source's settings. It returns the name for the rows that repairs took out.
CREATE FUNCTION zipper_internal.begin_copy(relation regclass, sources text[]) RETURNS text
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_begin_copy';

-- Each stage is a temporary table that holds one source's keys, and under which its records were stored.
CREATE FUNCTION zipper_internal.gather_records(relation regclass, stages regclass[], parent regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_gather_records';

CREATE FUNCTION zipper_internal.end_copy(relation regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_end_copy';

GRANT EXECUTE ON FUNCTION zipper_internal.describe_source, zipper_internal.begin_copy, zipper_internal.gather_records,
  zipper_internal.end_copy TO PUBLIC;
