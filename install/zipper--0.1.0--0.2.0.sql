\echo Use "ALTER EXTENSION zipper UPDATE" to load this file. \quit

-- Gives the public function of this name the arguments of its namesake in zipper_internal, and drops the namesake.
--
-- No command adds arguments to a function. Users' views and BEGIN ATOMIC bodies forbid dropping it, and a second one
-- would make calls ambiguous. Changed in place it keeps its OID, and with that its grants and all that calls it: a
-- stored call gets its default arguments only when it is planned.
CREATE FUNCTION zipper_internal.extend(function_name name) RETURNS void LANGUAGE plpgsql
  SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  longer regprocedure := format('zipper_internal.%I', function_name)::regproc;
BEGIN
  UPDATE pg_proc released
  SET (pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults) =
      (SELECT pronargs, pronargdefaults, proargtypes, proallargtypes, proargmodes, proargnames, proargdefaults
       FROM pg_proc WHERE oid = longer::oid)
  WHERE proname = function_name AND oid <> longer::oid AND EXISTS (
    SELECT FROM pg_depend JOIN pg_extension e ON (refclassid, refobjid) = (e.tableoid, e.oid)
    WHERE (classid, objid, deptype, extname) = (released.tableoid, released.oid, 'e', 'zipper'));
  EXECUTE format('DROP FUNCTION %s', longer);
END $$;
-- Entries that name keys are filed by their hash, so that one key's are found without reading the others'.
ALTER TABLE zipper_internal.evidence
  ADD hashing integer NOT NULL DEFAULT 0, -- which way of hashing the next three rest on; 0 for none
  ADD bucket integer NOT NULL DEFAULT 0,
  ADD first_slot integer NOT NULL DEFAULT 0,
  ADD last_slot integer NOT NULL DEFAULT 0;
CREATE INDEX evidence_by_key ON zipper_internal.evidence
  (relation oid_ops, key_columns, hashing, bucket, last_at, first_at, first_slot, last_slot);

-- The tracked tables that are unlogged. Whatever empties them empties this too.
CREATE UNLOGGED TABLE zipper_internal.survivors (relation zipper_internal.table_reference NOT NULL);
CREATE INDEX survivors_by_table ON zipper_internal.survivors (relation oid_ops);

-- Only a superuser may read the tables of records. Leaving the extension takes them off its list of tables to dump.
ALTER EXTENSION zipper DROP TABLE zipper_internal.evidence;
ALTER EXTENSION zipper ADD TABLE zipper_internal.evidence;
ALTER EXTENSION zipper DROP TABLE zipper_internal.loads;
ALTER EXTENSION zipper ADD TABLE zipper_internal.loads;
ALTER EXTENSION zipper DROP SEQUENCE zipper_internal.loads_load_id_seq;
ALTER EXTENSION zipper ADD SEQUENCE zipper_internal.loads_load_id_seq;

-- A dump takes this one instead, which is always empty. Its filter adds the records of the tables that the dumping
-- role may read, and its trigger puts back those of the tables that the restoring role owns.
CREATE TABLE zipper_internal.records (
  of_table zipper_internal.table_reference NOT NULL,
  kind text NOT NULL,
  record jsonb NOT NULL
);
CREATE FUNCTION zipper_internal.dump_records() RETURNS SETOF zipper_internal.records
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'zipper_dump_records';
SELECT pg_catalog.pg_extension_config_dump('zipper_internal.records',
  'WHERE false UNION ALL SELECT * FROM zipper_internal.dump_records()');
CREATE FUNCTION zipper_internal.restore_record() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_restore_record';
CREATE TRIGGER restore BEFORE INSERT ON zipper_internal.records
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.restore_record();
ALTER TABLE zipper_internal.records ENABLE ALWAYS TRIGGER restore;

-- A dump would repeat the comment, which only a superuser can restore.
COMMENT ON EXTENSION zipper IS NULL;
CREATE FUNCTION zipper_internal.planning_support(internal) RETURNS internal
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_planning_support';

-- The planner meets these two in a tracked table's definition, and so loads the library before it plans a write:
-- the first in the default of the end column, the second in a statistics object. Each returns its argument.
CREATE FUNCTION zipper_internal.open_end(anyelement) RETURNS anyelement
  LANGUAGE c STABLE PARALLEL SAFE SUPPORT zipper_internal.planning_support
  AS 'MODULE_PATHNAME', 'zipper_identity';
CREATE FUNCTION zipper_internal.tracked(boolean) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.planning_support
  AS 'MODULE_PATHNAME', 'zipper_identity';

-- For a table with scheduled versions, where the end alone does not tell.
CREATE FUNCTION zipper_internal.is_current(relation regclass, start anyelement, "end" anyelement) RETURNS boolean
  LANGUAGE c STABLE PARALLEL SAFE COST 1 AS 'MODULE_PATHNAME', 'zipper_is_current';
CREATE FUNCTION zipper_internal.zipper_track(relation regclass, key text DEFAULT NULL, start_column text DEFAULT NULL,
    end_column text DEFAULT NULL, current_column text DEFAULT NULL, grain regtype DEFAULT 'date',
    bounds text DEFAULT NULL, open_end text DEFAULT NULL, ignore text DEFAULT NULL, overwrite text DEFAULT NULL,
    time_zone text DEFAULT NULL, max_deleted double precision DEFAULT NULL, since timestamptz DEFAULT NULL,
    repair boolean DEFAULT false, audit boolean DEFAULT NULL, journal boolean DEFAULT NULL, sequence text DEFAULT NULL,
    deleted_column text DEFAULT NULL, complete_until timestamptz DEFAULT NULL, horizon interval DEFAULT NULL,
    protect boolean DEFAULT NULL) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME';
SELECT zipper_internal.extend('zipper_track');

CREATE FUNCTION zipper_internal.tracked_tables()
  RETURNS TABLE (relation regclass, key text, start_column text, end_column text, current_column text, bounds text,
    open_end text, time_zone text, follows regclass, ignore text, overwrite text, max_deleted double precision,
    audit boolean, exclude text, on_alter text, journal boolean, sequence text, horizon interval, protect boolean)
  LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 20 AS 'MODULE_PATHNAME', 'zipper_tables';
CREATE OR REPLACE VIEW zipper_tables AS SELECT * FROM zipper_internal.tracked_tables();
DROP FUNCTION zipper_internal.tables();
CREATE FUNCTION zipper_internal.zipper_merge(target regclass, source regclass, at timestamptz DEFAULT NULL,
    mode text DEFAULT 'changes', date_column text DEFAULT NULL, deleted_column text DEFAULT NULL,
    sequence_column text DEFAULT NULL, scope text DEFAULT NULL, partial boolean DEFAULT false,
    ignore_nulls boolean DEFAULT false, extra_columns text DEFAULT 'refuse', dry_run boolean DEFAULT false,
    force boolean DEFAULT false, missing_at timestamptz DEFAULT NULL, deleted_values text[] DEFAULT NULL,
    unchanged_marker text DEFAULT NULL, missing_columns text DEFAULT 'refuse', duplicates text DEFAULT 'refuse',
    max_rejected bigint DEFAULT 0, end_column text DEFAULT NULL)
  RETURNS TABLE (load_id bigint, source_rows bigint, inserted bigint, updated bigint, deleted bigint, unchanged bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
SELECT zipper_internal.extend('zipper_merge');

-- For a table with a sequence, the highest rank of a key at a time. It also stands for the later observations of the
-- same version, up to the key's next row here.
CREATE TABLE zipper_internal.ranks (
  relation zipper_internal.table_reference NOT NULL,
  hashing integer NOT NULL, -- how the key was hashed
  hash bigint NOT NULL,
  at bigint NOT NULL,       -- the greatest bigint: the key's highest rank, where that is not its latest
  key text[] NOT NULL,
  rank text[] NOT NULL
);
ALTER TABLE zipper_internal.ranks REPLICA IDENTITY FULL;
CREATE INDEX ranks_by_key ON zipper_internal.ranks (relation oid_ops, hashing, hash, at);

CREATE TABLE zipper_internal.rejects (
  relation zipper_internal.table_reference NOT NULL,
  load_id bigint NOT NULL,
  number bigint NOT NULL,
  at bigint NOT NULL, -- the row's time, or else the load's last
  key text[],         -- NULL if it could not be read
  reason text NOT NULL,
  data jsonb NOT NULL
);
ALTER TABLE zipper_internal.rejects REPLICA IDENTITY FULL;
CREATE INDEX rejects_by_load ON zipper_internal.rejects (relation oid_ops, load_id, number);

CREATE FUNCTION zipper_rejects(relation regclass) RETURNS TABLE (load_id bigint, reason text, data jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_rejects IS 'the bad rows that merges into a tracked table have set aside';

-- Which of a table's snapshots stands for the history that it was adopted with.
CREATE TABLE zipper_internal.adoptions (relation zipper_internal.table_reference NOT NULL, at bigint NOT NULL);
ALTER TABLE zipper_internal.adoptions REPLICA IDENTITY FULL;
CREATE INDEX adoptions_by_table ON zipper_internal.adoptions (relation oid_ops);
CREATE FUNCTION zipper_correct(relation regclass, key jsonb, changes jsonb, from_date timestamptz,
    to_date timestamptz DEFAULT NULL, dry_run boolean DEFAULT false)
  RETURNS TABLE (load_id bigint, versions_changed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_correct IS 'change or delete what one key held during a period';

CREATE FUNCTION zipper_internal.zipper_retract(relation regclass, at timestamptz, dry_run boolean DEFAULT false,
    key jsonb DEFAULT NULL)
  RETURNS TABLE (keys_changed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
SELECT zipper_internal.extend('zipper_retract');

-- The transaction's start, as a time of the table. The current view of a table with a horizon reads it.
CREATE FUNCTION zipper_internal.clock(relation regclass, grain anyelement) RETURNS anyelement
  LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_clock';
GRANT EXECUTE ON FUNCTION zipper_internal.clock TO PUBLIC;
CREATE FUNCTION zipper_internal.zipper_follow(source regclass, history text DEFAULT NULL, key text DEFAULT NULL,
    grain regtype DEFAULT 'timestamptz', ignore text DEFAULT NULL, audit boolean DEFAULT NULL,
    exclude text DEFAULT NULL, on_alter text DEFAULT NULL) RETURNS regclass
  LANGUAGE c AS 'MODULE_PATHNAME';
SELECT zipper_internal.extend('zipper_follow');

-- Giving these histories row security would take their rows from those who read them today.
DO $$
DECLARE
  link record;
BEGIN
  FOR link IN
    SELECT history.relname AS history, source.relname AS source
    FROM pg_catalog.pg_trigger t JOIN pg_catalog.pg_class history ON history.oid = t.tgrelid
      JOIN pg_catalog.pg_class source ON source.oid = t.tgconstrrelid
    WHERE t.tgfoid = 'zipper_internal.follows'::pg_catalog.regproc::pg_catalog.oid AND NOT history.relispartition
      AND source.relrowsecurity AND NOT history.relrowsecurity
    ORDER BY 1, 2
  LOOP
    RAISE WARNING 'table "%" has row security, but its history "%" does not', link.source, link.history
      USING HINT = 'Enable row level security on the history, and give it policies.';
  END LOOP;
END $$;

-- A table's committed loads. The first row, with the action 'start', says where its journal begins.
CREATE TABLE zipper_internal.journal_loads (
  relation zipper_internal.table_reference NOT NULL,
  seq bigint NOT NULL,
  load_id bigint NOT NULL,
  committed_at timestamptz NOT NULL,
  added bigint NOT NULL,
  changed bigint NOT NULL,
  removed bigint NOT NULL,
  undoes bigint NOT NULL,   -- 0 unless it is an undo
  first_at bigint NOT NULL, -- it touched nothing that ends earlier
  reach bigint NOT NULL,    -- the time of its last snapshot, or the one given to a rollback, retract or prune
  dated boolean NOT NULL,
  fills boolean NOT NULL,
  action text NOT NULL,
  role text,
  actor text,
  note text,
  ranked_by text,           -- the table's sequence columns then, with their types,
  uncompared text           -- and its ignore and overwrite columns
);
ALTER TABLE zipper_internal.journal_loads REPLICA IDENTITY FULL;
CREATE INDEX journal_loads_index ON zipper_internal.journal_loads (relation oid_ops, seq);

-- What the loads observed and wrote, many keys to a row. Each letter of "kinds" takes its share of the two arrays.
CREATE TABLE zipper_internal.journal_steps (
  relation zipper_internal.table_reference NOT NULL,
  load_id bigint NOT NULL,
  part bigint NOT NULL,
  layout bigint NOT NULL, -- its rows have the columns that the table had when this id was drawn
  kinds text NOT NULL,
  numbers bigint[] NOT NULL,
  texts text[] NOT NULL
);
ALTER TABLE zipper_internal.journal_steps
  ALTER numbers SET STORAGE EXTERNAL, ALTER texts SET STORAGE EXTERNAL, REPLICA IDENTITY FULL;
CREATE INDEX journal_steps_index ON zipper_internal.journal_steps (relation oid_ops, load_id, part);

-- Each column that the table gained or lost, so that older rows need not be rewritten.
CREATE TABLE zipper_internal.journal_columns (
  relation zipper_internal.table_reference NOT NULL,
  load_id bigint NOT NULL,
  width integer NOT NULL, -- the number of columns afterwards
  dropped integer,        -- the place of the one that went, from 0,
  fill text               -- or else the value of the new one in older rows
);
ALTER TABLE zipper_internal.journal_columns REPLICA IDENTITY FULL;
CREATE INDEX journal_columns_index ON zipper_internal.journal_columns (relation oid_ops, load_id);

-- The days of a merge before a rollback or retract took some away, for the undo that gives them back.
CREATE TABLE zipper_internal.journal_days (
  relation zipper_internal.table_reference NOT NULL,
  load_id bigint NOT NULL,
  merge_id bigint NOT NULL,
  days date[] NOT NULL
);
ALTER TABLE zipper_internal.journal_days REPLICA IDENTITY FULL;
CREATE INDEX journal_days_index ON zipper_internal.journal_days (relation oid_ops, load_id);

CREATE FUNCTION zipper_journal(relation regclass)
  RETURNS TABLE (load_id bigint, seq bigint, action text, committed_at timestamptz, role text, actor text, note text,
    versions_added bigint, versions_changed bigint, versions_removed bigint, undone_by bigint)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_journal IS 'the loads in a table''s journal, oldest first';

CREATE FUNCTION zipper_undo(relation regclass, load_id bigint, dry_run boolean DEFAULT false)
  RETURNS TABLE (undo_id bigint, keys_changed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_undo IS 'give a table the history that its other loads would have given it';

CREATE FUNCTION zipper_known(template anyelement, at timestamptz DEFAULT NULL, load_id bigint DEFAULT NULL)
  RETURNS SETOF anyelement
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_known IS 'the versions as they were stored at a past time, or just after a load';

CREATE FUNCTION zipper_feed(relation regclass, after bigint DEFAULT 0)
  RETURNS TABLE (seq bigint, load_id bigint, change text, key jsonb, old jsonb, new jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_feed IS 'each insert, update and delete of a stored version by the loads after a seq';

CREATE FUNCTION zipper_trim_journal(relation regclass, before timestamptz) RETURNS TABLE (removed bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_trim_journal IS 'take the loads that were committed before a time out of the journal';
CREATE FUNCTION zipper_history(relation regclass, key jsonb)
  RETURNS TABLE (at timestamptz, change text, columns text[], old jsonb, new jsonb, actor text, note text)
  LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_history IS 'each insert, update and delete of one key, oldest first';

CREATE FUNCTION zipper_restore(relation regclass, at timestamptz, key jsonb DEFAULT NULL, dry_run boolean DEFAULT false)
  RETURNS TABLE (inserted bigint, updated bigint, deleted bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_restore IS 'make one key, or all, what it was at a time, by a new write';
CREATE FUNCTION zipper_days(version record) RETURNS daterange
  LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_days IS 'the days on which a row of a tracked table is in force';

CREATE FUNCTION zipper_period(version record) RETURNS tstzrange
  LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_period IS 'the time in which a row of a tracked table is in force';

CREATE FUNCTION zipper_internal.overlaps_support(internal) RETURNS internal
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_overlaps_support';
CREATE FUNCTION zipper_overlaps(a record, b record) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.overlaps_support AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_overlaps IS 'whether two rows of tracked tables are ever in force together';

CREATE FUNCTION zipper_counts(relation regclass, from_date timestamptz, to_date timestamptz,
    step interval DEFAULT '1 day')
  RETURNS TABLE (at timestamptz, in_force bigint, inserted bigint, updated bigint, deleted bigint)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_counts IS 'the keys in force at each step of a range, and the changes since the step before';

CREATE FUNCTION zipper_uncovered(child regclass, columns text, parent regclass)
  RETURNS TABLE (key jsonb, during tstzrange)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_uncovered IS 'the periods in which a child names a key that its parent did not have in force';
-- shard_merge with more arguments and results. A parent of release 0.1.0 still calls that one.
CREATE FUNCTION zipper_internal.shard_load(target regclass, stage text, at timestamptz, snapshot boolean, scope text,
    partial boolean, ignore_nulls boolean, dry_run boolean, clock timestamptz, fillers bigint, source text,
    sent_at timestamptz, first_at timestamptz, last_at timestamptz, days date[], missing_at timestamptz,
    takes_last boolean)
  RETURNS TABLE (inserted bigint, updated bigint, deleted bigint, unchanged bigint, in_force bigint[], closed bigint[],
    repeated_keys bigint, closed_keys bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_shard_merge';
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
-- Both now see every command.
DROP EVENT TRIGGER zipper_before_change;
CREATE EVENT TRIGGER zipper_before_change ON ddl_command_start EXECUTE FUNCTION zipper_internal.before_change();
ALTER EVENT TRIGGER zipper_before_change ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER zipper_before_change IS 'prepares tracked and followed tables for a change of their definition';

DROP EVENT TRIGGER zipper_after_change;
CREATE EVENT TRIGGER zipper_after_change ON ddl_command_end EXECUTE FUNCTION zipper_internal.after_change();
ALTER EVENT TRIGGER zipper_after_change ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER zipper_after_change IS 'keeps tracked and followed tables working when their definition changes';
DROP FUNCTION zipper_internal.extend;

-- ALTER DEFAULT PRIVILEGES may have opened the new tables to other roles.
DO $$
DECLARE
  granted record;
BEGIN
  FOR granted IN
    SELECT DISTINCT c.oid::pg_catalog.regclass AS relation, a.grantee
    FROM pg_catalog.pg_class c, pg_catalog.aclexplode(c.relacl) a
    WHERE c.relnamespace = 'zipper_internal'::pg_catalog.regnamespace::pg_catalog.oid AND a.grantee <> c.relowner
      AND c.relname NOT IN ('evidence', 'loads', 'loads_load_id_seq')
  LOOP
    EXECUTE pg_catalog.format('REVOKE ALL ON %s FROM %s', granted.relation,
      CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::pg_catalog.regrole::pg_catalog.text END);
  END LOOP;
END $$;

GRANT SELECT, INSERT ON zipper_internal.records TO PUBLIC;
-- They may also have closed these, which plain statements and dumps call.
GRANT EXECUTE ON FUNCTION zipper_internal.open_end, zipper_internal.tracked, zipper_internal.is_current,
  zipper_internal.dump_records, zipper_internal.tracked_tables TO PUBLIC;

CREATE FUNCTION zipper_internal.update_tables() RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_update_tables';
SELECT zipper_internal.update_tables();
DROP FUNCTION zipper_internal.update_tables;
