-- For the command's loads of large files; see src/merge/skipped_rows.h and src/merge/sent_rows.h.
CREATE PROCEDURE zipper_internal.list_digests(target regclass, source regclass, at timestamptz, snapshot boolean,
    rows bigint) LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_list_digests';
CREATE FUNCTION zipper_internal.skip_rows(marks bytea, rows bigint) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_skip_rows';
CREATE FUNCTION zipper_internal.expect_rows(target regclass) RETURNS boolean
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_expect_rows';
GRANT EXECUTE ON ROUTINE zipper_internal.list_digests, zipper_internal.skip_rows, zipper_internal.expect_rows TO PUBLIC;
