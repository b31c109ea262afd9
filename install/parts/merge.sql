CREATE FUNCTION zipper_merge(target regclass, source regclass, at timestamptz DEFAULT NULL,
    mode text DEFAULT 'changes', date_column text DEFAULT NULL, deleted_column text DEFAULT NULL,
    sequence_column text DEFAULT NULL, scope text DEFAULT NULL, partial boolean DEFAULT false,
    ignore_nulls boolean DEFAULT false, extra_columns text DEFAULT 'refuse', dry_run boolean DEFAULT false,
    force boolean DEFAULT false, missing_at timestamptz DEFAULT NULL, deleted_values text[] DEFAULT NULL,
    unchanged_marker text DEFAULT NULL, missing_columns text DEFAULT 'refuse', duplicates text DEFAULT 'refuse',
    max_rejected bigint DEFAULT 0, end_column text DEFAULT NULL, extracted_at timestamptz DEFAULT NULL)
  RETURNS TABLE (load_id bigint, source_rows bigint, inserted bigint, updated bigint, deleted bigint, unchanged bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_merge IS 'load changes or snapshots, of any dates, into a tracked table';

CREATE FUNCTION zipper_rejects(relation regclass) RETURNS TABLE (load_id bigint, reason text, data jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_rejects IS 'the bad rows that merges into a tracked table have set aside';

-- For the command's loads of change events. `staged` is a row of their staging table.
CREATE FUNCTION zipper_internal.order_events(target regclass, staged anyelement, marker text) RETURNS SETOF anyelement
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_order_events';
GRANT EXECUTE ON FUNCTION zipper_internal.order_events TO PUBLIC;
