-- The quick way of the command "zipper import". It gives no row, and changes nothing, unless the history is a plain one.
CREATE FUNCTION zipper_internal.import_versions(relation regclass, source regclass, keeps_gaps boolean)
  RETURNS TABLE (versions bigint, current bigint, latest text)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_import_versions';
GRANT EXECUTE ON FUNCTION zipper_internal.import_versions TO PUBLIC;
