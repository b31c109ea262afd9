\echo Use "ALTER EXTENSION zipper UPDATE" to load this file. \quit

-- The install script explains the objects that are made here. tests/release/update_equals_install.sh keeps the two alike.

-- Writers lock their table before the tables of records, so the update does too.
DO $$
DECLARE
  tracked pg_catalog.regclass;
  kind text;
BEGIN
  FOR tracked IN
    SELECT DISTINCT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_trigger ON tgrelid = c.oid
    WHERE tgfoid = 'zipper_internal.begin_statement'::pg_catalog.regproc::pg_catalog.oid AND relpersistence <> 't' ORDER BY 1
  LOOP
    EXECUTE pg_catalog.format('LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE', tracked);
  END LOOP;
  FOREACH kind IN ARRAY
    '{evidence, loads, adoptions, ranks, rejects, journal_loads, journal_steps, journal_columns, journal_days}'::text[]
  LOOP
    EXECUTE pg_catalog.format('ALTER TABLE zipper_internal.%I RENAME TO %I', kind, 'old_' || kind);
  END LOOP;
END $$;

-- A connection that still runs release 0.1.0 finds tracked tables by this name, and would call their settings damaged.
ALTER FUNCTION zipper_internal.write_row RENAME TO version_row;

DROP FUNCTION zipper_internal.dump_records, zipper_internal.shard_facts, zipper_internal.shard_days,
  zipper_internal.shard_merge, zipper_internal.shard_stage, zipper_internal.shard_load, zipper_internal.on_shard,
  zipper_internal.merge_beside, zipper_internal.take_evidence, zipper_internal.keep_own_evidence;

-- The other functions now name the library with its release, which stops connections that have loaded an older one.
DO $$
DECLARE
  definition text;
BEGIN
  FOR definition IN
    SELECT pg_catalog.pg_get_functiondef(p.oid)
    FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_depend ON (classid, objid, deptype) = (p.tableoid, p.oid, 'e')
      JOIN pg_catalog.pg_extension e ON (refclassid, refobjid) = (e.tableoid, e.oid)
    WHERE extname = 'zipper' AND probin = 'zipper'
  LOOP
    EXECUTE pg_catalog.replace(definition, 'AS ''zipper''', 'AS ''MODULE_PATHNAME''');
  END LOOP;
END $$;

-- The records.
CREATE TYPE zipper_internal.batch;
CREATE FUNCTION zipper_internal.batch_in(cstring) RETURNS zipper_internal.batch
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_batch_in';
CREATE FUNCTION zipper_internal.batch_out(zipper_internal.batch) RETURNS cstring
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_batch_out';
CREATE TYPE zipper_internal.batch (
  INPUT = zipper_internal.batch_in, OUTPUT = zipper_internal.batch_out, INTERNALLENGTH = VARIABLE, STORAGE = external);

CREATE FUNCTION zipper_internal.batch_equal(zipper_internal.batch, zipper_internal.batch) RETURNS boolean
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_batch_equal';
CREATE FUNCTION zipper_internal.batch_hash(zipper_internal.batch) RETURNS integer
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_batch_hash';
CREATE OPERATOR zipper_internal.= (
  FUNCTION = zipper_internal.batch_equal, LEFTARG = zipper_internal.batch, RIGHTARG = zipper_internal.batch);
CREATE OPERATOR CLASS zipper_internal.batch_ops DEFAULT FOR TYPE zipper_internal.batch USING hash AS
  OPERATOR 1 zipper_internal.=, FUNCTION 1 zipper_internal.batch_hash(zipper_internal.batch);

CREATE TABLE zipper_internal.record_store (
  relation zipper_internal.table_reference NOT NULL,
  mask integer NOT NULL,
  first bigint NOT NULL,
  last bigint NOT NULL,
  hashing integer NOT NULL,
  bucket integer NOT NULL,
  first_slot integer NOT NULL,
  last_slot integer NOT NULL,
  kind "char" NOT NULL,
  records zipper_internal.batch NOT NULL
) WITH (toast_tuple_target = 8160);
ALTER TABLE zipper_internal.record_store REPLICA IDENTITY FULL, ALTER records SET STATISTICS 0;
CREATE INDEX records_by_order ON zipper_internal.record_store (relation oid_ops, kind, last, first) WHERE kind <> 'r';
CREATE INDEX records_by_key ON zipper_internal.record_store
  (relation oid_ops, kind, mask, hashing, bucket, last, first, first_slot, last_slot) WHERE kind >= 'a';

CREATE FUNCTION zipper_internal.may_read(relation oid) RETURNS boolean
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_may_read';
ALTER TABLE zipper_internal.record_store ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON zipper_internal.record_store FOR SELECT USING (zipper_internal.may_read(relation));

ALTER SEQUENCE zipper_internal.loads_load_id_seq OWNED BY NONE;
CREATE SEQUENCE zipper_internal.commit_clock;
ALTER TABLE zipper_internal.survivors RENAME TO crash_markers;
ALTER INDEX zipper_internal.survivors_by_table RENAME TO crash_markers_by_table;
ALTER TABLE zipper_internal.records
  ALTER kind DROP NOT NULL, ALTER record DROP NOT NULL, ADD filing bigint[], ADD batch text;
CREATE FUNCTION zipper_internal.dump_records(relation regclass DEFAULT NULL) RETURNS SETOF zipper_internal.records
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'zipper_dump_records';
GRANT EXECUTE ON FUNCTION zipper_internal.dump_records, zipper_internal.may_read TO PUBLIC;

-- Older dumps.
CREATE TABLE zipper_internal.evidence (relation zipper_internal.table_reference NOT NULL, last_at bigint, first_at bigint,
  key_columns integer, times bigint[], numbers bigint[], texts text[]);
CREATE TABLE zipper_internal.loads (load_id bigint, relation zipper_internal.table_reference NOT NULL, action text,
  first_at bigint, last_at bigint, dated boolean, days date[], source text, source_rows bigint, inserted bigint,
  updated bigint, deleted bigint, unchanged bigint, role text, started_at timestamptz, duration interval, undone boolean);

CREATE FUNCTION zipper_internal.restore_old_records() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_restore_old_records';
CREATE TRIGGER restore BEFORE INSERT ON zipper_internal.evidence
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.restore_old_records();
CREATE TRIGGER restore BEFORE INSERT ON zipper_internal.loads
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.restore_old_records();
CREATE TRIGGER convert AFTER INSERT ON zipper_internal.evidence EXECUTE FUNCTION zipper_internal.restore_old_records();
CREATE TRIGGER convert AFTER INSERT ON zipper_internal.loads EXECUTE FUNCTION zipper_internal.restore_old_records();
CREATE TRIGGER convert AFTER INSERT ON zipper_internal.records EXECUTE FUNCTION zipper_internal.restore_old_records();
ALTER TABLE zipper_internal.evidence ENABLE ALWAYS TRIGGER restore, ENABLE ALWAYS TRIGGER convert;
ALTER TABLE zipper_internal.loads ENABLE ALWAYS TRIGGER restore, ENABLE ALWAYS TRIGGER convert;
ALTER TABLE zipper_internal.records ENABLE ALWAYS TRIGGER convert;

-- Citus.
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

CREATE FUNCTION zipper_internal.find_load(shard regclass, load_id bigint)
  RETURNS TABLE (is_found boolean, id bigint, seq bigint, committed_at timestamptz)
  LANGUAGE c STABLE ROWS 1 AS 'MODULE_PATHNAME', 'zipper_find_load';

CREATE FUNCTION zipper_internal.undo_on_shard(shard regclass, load_id bigint, dry_run boolean)
  RETURNS TABLE (keys_changed bigint, later_load bigint, echo bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_undo_on_shard';
CREATE FUNCTION zipper_internal.repair_shard(shard regclass)
  RETURNS TABLE (problem text, key jsonb, detail text, removed text, updated bigint)
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_repair_shard';
CREATE FUNCTION zipper_internal.known_on_shard(template anyelement, at timestamptz, load_id bigint, seq bigint)
  RETURNS SETOF anyelement
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'zipper_known_on_shard';

CREATE FUNCTION zipper_internal.draw_load_ids(count integer) RETURNS text
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_draw_load_ids';

-- No command adds an argument to a function. Users' views and BEGIN ATOMIC bodies forbid dropping it, and a second one would
-- make calls ambiguous. Changed in place it keeps its OID, and with that its grants and all that calls it.
CREATE PROCEDURE zipper_internal.take_arguments(name name) LANGUAGE plpgsql AS $$
DECLARE
  longer pg_catalog.pg_proc;
BEGIN
  SELECT * INTO STRICT longer FROM pg_catalog.pg_proc
  WHERE proname = name AND pronamespace = 'zipper_internal'::pg_catalog.regnamespace::pg_catalog.oid;
  UPDATE pg_catalog.pg_proc p
  SET (pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults) =
      (longer.pronargs, longer.pronargdefaults, longer.proargtypes, longer.proallargtypes, longer.proargmodes,
       longer.proargnames, longer.proargdefaults)
  FROM pg_catalog.pg_depend JOIN pg_catalog.pg_extension e ON (refclassid, refobjid) = (e.tableoid, e.oid)
  WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e') AND extname = 'zipper' AND proname = name
    AND pronamespace = extnamespace;
  EXECUTE pg_catalog.format('DROP FUNCTION zipper_internal.%I', name);
END $$;

CREATE FUNCTION zipper_internal.zipper_erase(relation regclass, key jsonb, dry_run boolean DEFAULT false,
    tell_feed boolean DEFAULT false) RETURNS TABLE (removed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
CALL zipper_internal.take_arguments('zipper_erase');

CREATE FUNCTION zipper_internal.zipper_track(relation regclass, key text DEFAULT NULL, start_column text DEFAULT NULL,
    end_column text DEFAULT NULL, current_column text DEFAULT NULL, grain regtype DEFAULT 'date',
    bounds text DEFAULT NULL, open_end text DEFAULT NULL, ignore text DEFAULT NULL, overwrite text DEFAULT NULL,
    time_zone text DEFAULT NULL, max_deleted double precision DEFAULT NULL, since timestamptz DEFAULT NULL,
    repair boolean DEFAULT false, audit boolean DEFAULT NULL, journal boolean DEFAULT NULL, sequence text DEFAULT NULL,
    deleted_column text DEFAULT NULL, complete_until timestamptz DEFAULT NULL, horizon interval DEFAULT NULL,
    protect boolean DEFAULT NULL, retain interval DEFAULT NULL) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME';
CALL zipper_internal.take_arguments('zipper_track');

CREATE FUNCTION zipper_internal.zipper_restore(relation regclass, at timestamptz, key jsonb DEFAULT NULL, dry_run boolean DEFAULT false,
    columns text DEFAULT NULL, related boolean DEFAULT false, force boolean DEFAULT false)
  RETURNS TABLE (inserted bigint, updated bigint, deleted bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
CALL zipper_internal.take_arguments('zipper_restore');

CREATE FUNCTION zipper_internal.zipper_follow(source regclass, history text DEFAULT NULL, key text DEFAULT NULL,
    grain regtype DEFAULT 'timestamptz', ignore text DEFAULT NULL, audit boolean DEFAULT NULL,
    exclude text DEFAULT NULL, on_alter text DEFAULT NULL, retain interval DEFAULT NULL) RETURNS regclass
  LANGUAGE c AS 'MODULE_PATHNAME';
CALL zipper_internal.take_arguments('zipper_follow');

CREATE FUNCTION zipper_internal.zipper_merge(target regclass, source regclass, at timestamptz DEFAULT NULL,
    mode text DEFAULT 'changes', date_column text DEFAULT NULL, deleted_column text DEFAULT NULL,
    sequence_column text DEFAULT NULL, scope text DEFAULT NULL, partial boolean DEFAULT false,
    ignore_nulls boolean DEFAULT false, extra_columns text DEFAULT 'refuse', dry_run boolean DEFAULT false,
    force boolean DEFAULT false, missing_at timestamptz DEFAULT NULL, deleted_values text[] DEFAULT NULL,
    unchanged_marker text DEFAULT NULL, missing_columns text DEFAULT 'refuse', duplicates text DEFAULT 'refuse',
    max_rejected bigint DEFAULT 0, end_column text DEFAULT NULL, extracted_at timestamptz DEFAULT NULL)
  RETURNS TABLE (load_id bigint, source_rows bigint, inserted bigint, updated bigint, deleted bigint, unchanged bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
CALL zipper_internal.take_arguments('zipper_merge');

DROP PROCEDURE zipper_internal.take_arguments;

-- Followed tables queue their changes.
CREATE FUNCTION zipper_internal.queue_row() RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_queue_row';
GRANT EXECUTE ON FUNCTION zipper_internal.queue_row TO PUBLIC;
CREATE OR REPLACE FUNCTION zipper_internal.follow_begin() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';
CREATE OR REPLACE FUNCTION zipper_internal.follow_end() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';

-- Other new objects.
CREATE FUNCTION zipper_internal.order_events(target regclass, staged anyelement, marker text) RETURNS SETOF anyelement
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_order_events';
GRANT EXECUTE ON FUNCTION zipper_internal.order_events TO PUBLIC;
CREATE PROCEDURE zipper_internal.list_digests(target regclass, source regclass, at timestamptz, snapshot boolean,
    rows bigint) LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_list_digests';
CREATE FUNCTION zipper_internal.skip_rows(marks bytea, rows bigint) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_skip_rows';
CREATE FUNCTION zipper_internal.expect_rows(target regclass) RETURNS boolean
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_expect_rows';
GRANT EXECUTE ON ROUTINE zipper_internal.list_digests, zipper_internal.skip_rows, zipper_internal.expect_rows TO PUBLIC;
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
CREATE FUNCTION zipper_internal.close_false_gaps(versions regclass, target regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_close_false_gaps';
GRANT EXECUTE ON FUNCTION zipper_internal.close_false_gaps TO PUBLIC;
CREATE FUNCTION zipper_internal.is_unpruned(at anyelement, earliest anyelement, relation text) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE COST 0.5 AS 'MODULE_PATHNAME', 'zipper_is_unpruned';
GRANT EXECUTE ON FUNCTION zipper_internal.is_unpruned TO PUBLIC;
CREATE FUNCTION zipper_internal.rejected_from() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';
CREATE FUNCTION zipper_internal.describe_source(relation regclass)
  RETURNS TABLE (settings text[], key text, is_parent boolean, has_records boolean, rejected regclass)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_describe_source';
CREATE FUNCTION zipper_internal.begin_copy(relation regclass, sources text[]) RETURNS text
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_begin_copy';
CREATE FUNCTION zipper_internal.gather_records(relation regclass, stages regclass[], parent regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_gather_records';
CREATE FUNCTION zipper_internal.end_copy(relation regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_end_copy';
GRANT EXECUTE ON FUNCTION zipper_internal.describe_source, zipper_internal.begin_copy, zipper_internal.gather_records,
  zipper_internal.end_copy TO PUBLIC;
CREATE FUNCTION zipper_internal.same_values(record, record) RETURNS boolean
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_same_values';
CREATE FUNCTION zipper_internal.row_json(record) RETURNS jsonb
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_row_json';

CREATE FUNCTION zipper_gaps(relation regclass) RETURNS TABLE (since timestamptz, until timestamptz, reason text)
  LANGUAGE c STABLE ROWS 2 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_gaps IS 'the stretches of time in which a history missed the writes to its source';

CREATE FUNCTION zipper_internal.record_gap(history regclass, since timestamptz, until timestamptz, reason text)
  RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_record_gap';
GRANT EXECUTE ON FUNCTION zipper_internal.record_gap TO PUBLIC;
CREATE PROCEDURE zipper_maintain() LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON PROCEDURE zipper_maintain IS 'prune each of your tables to its retain, without blocking writers';

-- Transactions and travel.
CREATE FUNCTION zipper_transactions(from_date timestamptz, to_date timestamptz DEFAULT NULL)
  RETURNS TABLE (at timestamptz, actor text, note text, relations regclass[], inserted bigint, updated bigint,
    deleted bigint)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_transactions IS 'the transactions that changed followed tables after from_date, oldest first';
CREATE FUNCTION zipper_transaction(at timestamptz)
  RETURNS TABLE (relation regclass, change text, key jsonb, columns text[], old jsonb, new jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_transaction IS 'what the transaction of that time changed, in all followed tables';
CREATE FUNCTION zipper_travel(at timestamptz, local boolean DEFAULT false, unfollowed text DEFAULT 'refuse') RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_travel IS 'read followed tables as they were at a time; NULL returns to the present';
REVOKE EXECUTE ON FUNCTION zipper_travel FROM PUBLIC;
DO $$
DECLARE
  granted pg_catalog.regrole;
BEGIN
  FOR granted IN
    SELECT a.grantee FROM pg_catalog.pg_proc p, pg_catalog.aclexplode(p.proacl) a
    WHERE p.oid = 'zipper_travel(timestamptz, boolean, text)'::pg_catalog.regprocedure::pg_catalog.oid
      AND a.grantee <> p.proowner
  LOOP
    EXECUTE pg_catalog.format('REVOKE ALL ON FUNCTION zipper_travel(timestamptz, boolean, text) FROM %s', granted);
  END LOOP;
END $$;
CREATE FUNCTION zipper_travel_time() RETURNS timestamptz LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_travel_time IS 'the time that zipper_travel went to, or NULL in the present';

CREATE FUNCTION zipper_internal.history_or_self(relation regclass) RETURNS regclass
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_history_or_self';
GRANT EXECUTE ON FUNCTION zipper_internal.history_or_self TO PUBLIC;
CREATE FUNCTION zipper_internal.plain_json(record) RETURNS jsonb
  LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_plain_json';
CREATE FUNCTION zipper_internal.first_start(relation regclass, grain anyelement) RETURNS anyelement
  LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'zipper_first_start';
CREATE FUNCTION zipper_internal.import_versions(relation regclass, source regclass, keeps_gaps boolean)
  RETURNS TABLE (versions bigint, current bigint, latest text)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_import_versions';
GRANT EXECUTE ON FUNCTION zipper_internal.plain_json, zipper_internal.first_start, zipper_internal.import_versions
  TO PUBLIC;
CREATE FUNCTION zipper_internal.asof_support(internal) RETURNS internal
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_asof_support';
ALTER FUNCTION zipper_asof(date) SUPPORT zipper_internal.asof_support;
ALTER FUNCTION zipper_asof(timestamptz) SUPPORT zipper_internal.asof_support;

-- The journal.
CREATE FUNCTION zipper_internal.known_support(internal) RETURNS internal
  LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'zipper_known_support';
ALTER FUNCTION zipper_known SUPPORT zipper_internal.known_support;
-- Logical replication carries no sequence, so a subscriber moves its own past each load that arrives.
CREATE FUNCTION zipper_internal.replicate_record() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_replicate_record';
CREATE TRIGGER replicate BEFORE INSERT ON zipper_internal.record_store
  FOR EACH ROW WHEN (new.kind IN ('C', 'L', 'c')) EXECUTE FUNCTION zipper_internal.replicate_record();
ALTER TABLE zipper_internal.record_store ENABLE REPLICA TRIGGER replicate;

-- Each stream's settings and progress. src/cli/stream/state.h explains the columns.
CREATE TABLE zipper_internal.stream_store (
  name text PRIMARY KEY,
  owner regrole NOT NULL,
  source text NOT NULL,
  slot text NOT NULL,
  lsn pg_lsn,
  complete_until timestamptz,
  checked_at timestamptz,
  state jsonb NOT NULL,
  histories regclass[] NOT NULL
);
-- Whatever is granted on it, roles get at it only through the views.
ALTER TABLE zipper_internal.stream_store ENABLE ROW LEVEL SECURITY;

CREATE VIEW zipper_internal.own_streams WITH (security_barrier) AS
  SELECT * FROM zipper_internal.stream_store WHERE pg_catalog.pg_has_role(owner, 'USAGE') WITH CHECK OPTION;

-- The subquery keeps the view from being written, whatever is granted on it.
CREATE VIEW zipper_streams AS
  SELECT name, CASE WHEN pg_catalog.pg_has_role(owner, 'USAGE') THEN source END AS source, slot, lsn, complete_until
  FROM (TABLE zipper_internal.stream_store) streams;
GRANT SELECT ON zipper_streams TO PUBLIC;
COMMENT ON VIEW zipper_streams IS 'the databases whose history is kept here by logical replication, and how far it has come';

-- Streams are dumped as records are: through a table that stays empty. Roles and tables go by name, as a restore may
-- lack them.
CREATE TABLE zipper_internal.streams (name text, owner text, source text, slot text, lsn pg_lsn,
  complete_until timestamptz, checked_at timestamptz, state jsonb, histories text[]);
CREATE FUNCTION zipper_internal.dump_streams() RETURNS SETOF zipper_internal.streams
  LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT name, owner::text, source, slot, lsn, complete_until, checked_at, state, histories::text[]
  FROM zipper_internal.stream_store
  WHERE pg_has_role(session_user, owner, 'MEMBER') OR pg_has_role(session_user, 'pg_read_all_data', 'MEMBER') $$;
SELECT pg_catalog.pg_extension_config_dump('zipper_internal.streams',
  'WHERE false UNION ALL SELECT * FROM zipper_internal.dump_streams()');
CREATE FUNCTION zipper_internal.restore_stream() RETURNS trigger
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO zipper_internal.own_streams VALUES (NEW.name,
    CASE WHEN pg_has_role(to_regrole(NEW.owner), 'USAGE') THEN NEW.owner ELSE quote_ident(current_user) END::regrole,
    NEW.source, NEW.slot, NEW.lsn, NEW.complete_until, NEW.checked_at, NEW.state,
    ARRAY(SELECT CASE WHEN history ~ '[.]' THEN to_regclass(history) END FROM unnest(NEW.histories) history));
  RETURN NULL;
END $$;
CREATE TRIGGER restore BEFORE INSERT ON zipper_internal.streams
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.restore_stream();
ALTER TABLE zipper_internal.streams ENABLE ALWAYS TRIGGER restore;
GRANT EXECUTE ON FUNCTION zipper_internal.dump_streams TO PUBLIC;

CREATE FUNCTION zipper_internal.streams() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';

-- What the command "zipper stream" calls, as the history's owner. A stand-in is a temporary table with the source's
-- columns.
CREATE FUNCTION zipper_internal.start_streaming(stand_in regclass, stream text, schema regnamespace, name text,
    key text, ignore text, audit boolean) RETURNS regclass
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_start_streaming';
CREATE FUNCTION zipper_internal.stop_streaming(history regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_stop_streaming';
CREATE FUNCTION zipper_internal.stream_columns(history regclass, stand_in regclass, origins text[]) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_stream_columns';
CREATE FUNCTION zipper_internal.stream_changes(history regclass, columns text, batch bytea)
  RETURNS TABLE (has_misfits boolean, lacks_value_at timestamptz)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_stream_changes';
CREATE FUNCTION zipper_internal.stream_truncation(history regclass, at timestamptz, actor text, note text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_stream_truncation';
CREATE FUNCTION zipper_internal.stream_snapshot(history regclass, stand_in regclass, at timestamptz, dry_run boolean)
  RETURNS TABLE (inserted bigint, updated bigint, deleted bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_stream_snapshot';
GRANT EXECUTE ON FUNCTION zipper_internal.streams, zipper_internal.start_streaming, zipper_internal.stop_streaming,
  zipper_internal.stream_columns, zipper_internal.stream_changes, zipper_internal.stream_truncation,
  zipper_internal.stream_snapshot TO PUBLIC;
CREATE FUNCTION zipper_compact(relation regclass, dry_run boolean DEFAULT false) RETURNS TABLE (removed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_compact IS 'join the neighbouring versions that are equal in all compared columns';
COMMENT ON FUNCTION zipper_loads IS 'the calls that wrote to a tracked table, such as merges, rollbacks and undos';

CREATE FUNCTION zipper_internal.missed_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_missed_write';
CREATE FUNCTION zipper_internal.missed_truncate() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_missed_write';

CREATE FUNCTION zipper_follow_schema(schema regnamespace, history_schema text DEFAULT NULL, audit boolean DEFAULT false,
    skip regclass[] DEFAULT NULL) RETURNS TABLE (relation regclass, history regclass, skipped text)
  LANGUAGE c ROWS 50 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_follow_schema IS 'keep the history of every table of a schema, and of those that are made later';

CREATE FUNCTION zipper_unfollow_schema(schema regnamespace) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_unfollow_schema IS 'stop following a schema and its tables; the histories stay';

CREATE PROCEDURE zipper_follow_concurrently(source regclass, history text DEFAULT NULL, key text DEFAULT NULL,
    grain regtype DEFAULT 'timestamptz', ignore text DEFAULT NULL, audit boolean DEFAULT NULL,
    exclude text DEFAULT NULL, on_alter text DEFAULT NULL, retain interval DEFAULT NULL)
  LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON PROCEDURE zipper_follow_concurrently IS 'follow a table, and copy its rows while the application writes';

CREATE FUNCTION zipper_internal.health()
  RETURNS TABLE (relation regclass, follows regclass, complete_since timestamptz, last_load timestamptz, problem text)
  LANGUAGE c STABLE ROWS 20 AS 'MODULE_PATHNAME', 'zipper_health';
GRANT EXECUTE ON FUNCTION zipper_internal.health TO PUBLIC;
CREATE VIEW zipper_health AS SELECT * FROM zipper_internal.health();
GRANT SELECT ON zipper_health TO PUBLIC;
COMMENT ON VIEW zipper_health IS 'since when each history is complete, and what keeps it from being so';

-- The tables and their records.
CREATE FUNCTION zipper_internal.convert_tables() RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_convert_tables';
SELECT zipper_internal.convert_tables();
DROP FUNCTION zipper_internal.convert_tables;
DROP TABLE zipper_internal.old_evidence, zipper_internal.old_loads, zipper_internal.old_adoptions,
  zipper_internal.old_ranks, zipper_internal.old_rejects, zipper_internal.old_journal_loads,
  zipper_internal.old_journal_steps, zipper_internal.old_journal_columns, zipper_internal.old_journal_days;

-- ALTER DEFAULT PRIVILEGES may have opened the new tables to other roles.
DO $$
DECLARE
  granted record;
BEGIN
  FOR granted IN
    SELECT DISTINCT c.oid::pg_catalog.regclass AS relation, a.grantee
    FROM pg_catalog.pg_class c, pg_catalog.aclexplode(c.relacl) a
    WHERE c.relnamespace = 'zipper_internal'::pg_catalog.regnamespace::pg_catalog.oid AND a.grantee <> c.relowner
      AND c.relname IN ('record_store', 'commit_clock', 'evidence', 'loads', 'stream_store', 'own_streams', 'streams')
  LOOP
    EXECUTE pg_catalog.format('REVOKE ALL ON %s FROM %s', granted.relation,
      CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::pg_catalog.regrole::pg_catalog.text END);
  END LOOP;
END $$;

GRANT INSERT ON zipper_internal.evidence, zipper_internal.loads TO PUBLIC;
GRANT SELECT, INSERT, UPDATE, DELETE ON zipper_internal.own_streams TO PUBLIC;
GRANT SELECT, INSERT ON zipper_internal.streams TO PUBLIC;
