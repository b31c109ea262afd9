CREATE FUNCTION zipper_distribute(relation regclass, column_name text DEFAULT NULL, colocate_with text DEFAULT NULL)
  RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_distribute IS 'spread a tracked table over the workers of a Citus cluster';

-- What the coordinator calls on the shards. The first runs a query with the caller's rights, and the others are called
-- in such queries.
CREATE FUNCTION zipper_internal.on_shard(statement text, parameters text) RETURNS TABLE (columns text[])
  LANGUAGE c ROWS 2 AS 'MODULE_PATHNAME', 'zipper_on_shard';

-- From source on, the arguments are those of zipper_merge.
CREATE FUNCTION zipper_internal.merge_beside(target regclass, clock timestamptz, settings text[], source regclass,
    at timestamptz, mode text, date_column text, deleted_column text, sequence_column text, scope text, partial boolean,
    ignore_nulls boolean, extra_columns text, dry_run boolean, force boolean, missing_at timestamptz,
    deleted_values text[], unchanged_marker text, missing_columns text, duplicates text, max_rejected bigint)
  RETURNS TABLE (inserted bigint, updated bigint, deleted bigint, unchanged bigint, in_force bigint[], closed bigint[],
    repeated_keys bigint, closed_keys bigint, source_rows bigint, first_at bigint, last_at bigint, days date[])
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_merge_beside';

CREATE FUNCTION zipper_internal.take_evidence(relation regclass, batches text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_take_evidence';
CREATE FUNCTION zipper_internal.keep_own_evidence(relation regclass, column_name text, least_hash integer,
    greatest_hash integer) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_keep_own_evidence';

CREATE FUNCTION zipper_internal.shard_stage(target regclass, stage text, names text[], types regtype[], lines text)
  RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_shard_stage';

CREATE FUNCTION zipper_internal.shard_load(target regclass, stage text, at timestamptz, snapshot boolean, scope text,
    partial boolean, ignore_nulls boolean, dry_run boolean, clock timestamptz, fillers bigint, source text,
    sent_at timestamptz, first_at timestamptz, last_at timestamptz, days date[], missing_at timestamptz,
    takes_last boolean)
  RETURNS TABLE (inserted bigint, updated bigint, deleted bigint, unchanged bigint, in_force bigint[], closed bigint[],
    repeated_keys bigint, closed_keys bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_shard_merge';
