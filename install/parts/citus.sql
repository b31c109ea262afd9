CREATE FUNCTION zipper_distribute(relation regclass, column_name text DEFAULT NULL, colocate_with text DEFAULT NULL)
  RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_distribute IS 'spread a tracked table over the workers of a Citus cluster';

-- What the coordinator calls on the shards. The first runs a query with the caller's rights, and the others are called
-- in such queries. The headers in src/citus explain their arguments.
CREATE FUNCTION zipper_internal.on_shard(statement text, parameters text[], settings text[]) RETURNS SETOF text
  LANGUAGE c ROWS 2 AS 'MODULE_PATHNAME', 'zipper_answer_coordinator';

CREATE FUNCTION zipper_internal.stage_rows(shard regclass, stage text, names text[], types regtype[], lines text)
  RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_stage_rows';

CREATE FUNCTION zipper_internal.list_snapshots(shard regclass, source regclass, arguments text[]) RETURNS SETOF text
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_list_snapshots';

CREATE FUNCTION zipper_internal.merge_beside(shard regclass, source regclass, arguments text[], snapshots text[])
  RETURNS TABLE (source_rows bigint, inserted bigint, updated bigint, deleted bigint, unchanged bigint,
    repeated_keys bigint, closed_keys bigint, tallies bigint[], first_at bigint, last_at bigint, days date[],
    rejected bigint, first_sqlstate integer, first_reason text, replaced_keys bigint, blanked_keys bigint[])
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_merge_on_shard';

CREATE FUNCTION zipper_internal.take_records(shard regclass, lines text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_take_records';
CREATE FUNCTION zipper_internal.refile_shard(shard regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_refile_shard';
CREATE FUNCTION zipper_internal.drop_shard_journal(shard regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_drop_shard_journal';

CREATE FUNCTION zipper_internal.retrack_shard(shard regclass, old_sequence text[], had_journal boolean) RETURNS boolean
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_retrack_shard';

-- The load, or else the start of the shard's journal.
CREATE FUNCTION zipper_internal.find_load(shard regclass, load_id bigint)
  RETURNS TABLE (is_found boolean, id bigint, seq bigint, committed_at timestamptz)
  LANGUAGE c STABLE ROWS 1 AS 'MODULE_PATHNAME', 'zipper_find_load';

-- The keys that changed, and then a row for each later load that speaks of the same times.
CREATE FUNCTION zipper_internal.undo_on_shard(shard regclass, load_id bigint, dry_run boolean)
  RETURNS TABLE (keys_changed bigint, later_load bigint, echo bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_undo_on_shard';

CREATE FUNCTION zipper_internal.repair_shard(shard regclass)
  RETURNS TABLE (problem text, key jsonb, detail text, removed text, updated bigint)
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_repair_shard';

CREATE FUNCTION zipper_internal.known_on_shard(template anyelement, at timestamptz, load_id bigint, seq bigint)
  RETURNS SETOF anyelement
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'zipper_known_on_shard';

-- What a worker calls on the coordinator. It gives the first id and the time.
CREATE FUNCTION zipper_internal.draw_load_ids(count integer) RETURNS text
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_draw_load_ids';
