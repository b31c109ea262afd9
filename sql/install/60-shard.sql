-- What the parent of a sharded table calls on its shards.
CREATE FUNCTION zipper_internal.shard_facts(relation regclass) RETURNS TABLE (name text, value text, must_agree boolean)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'zipper_shard_facts';

CREATE FUNCTION zipper_internal.shard_days(relation regclass) RETURNS TABLE (day date, sent_at timestamptz)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'zipper_shard_days';

CREATE FUNCTION zipper_internal.shard_stage(target regclass, stage text, names text[], types regtype[], lines text)
  RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_shard_stage';

CREATE FUNCTION zipper_internal.shard_merge(target regclass, stage text, at timestamptz, snapshot boolean, scope text,
    partial boolean, ignore_nulls boolean, dry_run boolean, clock timestamptz, fillers bigint, source text,
    sent_at timestamptz, first_at timestamptz, last_at timestamptz, days date[])
  RETURNS TABLE (inserted bigint, updated bigint, deleted bigint, unchanged bigint, in_force bigint[], closed bigint[])
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_shard_merge';

