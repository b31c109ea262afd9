-- zipper_merge for the command's files. It also counts the rejected rows, and takes what src/merge/options.h lists last.
CREATE FUNCTION zipper_internal.merge_file(target regclass, source regclass, at timestamptz DEFAULT NULL,
    mode text DEFAULT 'changes', date_column text DEFAULT NULL, deleted_column text DEFAULT NULL,
    sequence_column text DEFAULT NULL, scope text DEFAULT NULL, partial boolean DEFAULT false,
    ignore_nulls boolean DEFAULT false, extra_columns text DEFAULT 'refuse', dry_run boolean DEFAULT false,
    force boolean DEFAULT false, missing_at timestamptz DEFAULT NULL, deleted_values text[] DEFAULT NULL,
    unchanged_marker text DEFAULT NULL, missing_columns text DEFAULT 'refuse', duplicates text DEFAULT 'refuse',
    max_rejected bigint DEFAULT 0, end_column text DEFAULT NULL, extracted_at timestamptz DEFAULT NULL,
    ranks_times boolean DEFAULT false, source_name text DEFAULT NULL, file text DEFAULT NULL)
  RETURNS TABLE (load_id bigint, source_rows bigint, inserted bigint, updated bigint, deleted bigint, unchanged bigint,
    rejected bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_merge_file';
CREATE FUNCTION zipper_internal.loaded_files(relation regclass) RETURNS TABLE (load_id bigint, file text)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'zipper_loaded_files';
GRANT EXECUTE ON FUNCTION zipper_internal.merge_file, zipper_internal.loaded_files TO PUBLIC;
