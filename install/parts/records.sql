-- Times in both tables are days or microseconds since 2000-01-01, as the tracked table's period columns hold them.

-- Batches of observations that the versions do not show.
CREATE TABLE zipper_internal.evidence (
  relation zipper_internal.table_reference NOT NULL,
  last_at bigint NOT NULL,
  first_at bigint NOT NULL,
  -- The key columns that each entry names, one bit each: all for a sighting, some for a scoped snapshot, none for
  -- a full one. -1 marks the time before which the table was pruned.
  key_columns integer NOT NULL,
  times bigint[],   -- NULL if all entries have one time
  numbers bigint[], -- the entries' values one after another, if all are integers,
  texts text[],     -- or else as text
  -- Entries that name keys are filed by their hash, so that one key's are found without reading the others'.
  hashing integer NOT NULL DEFAULT 0,
  bucket integer NOT NULL DEFAULT 0,
  first_slot integer NOT NULL DEFAULT 0,
  last_slot integer NOT NULL DEFAULT 0
);
ALTER TABLE zipper_internal.evidence
  ALTER numbers SET STORAGE EXTERNAL, ALTER texts SET STORAGE EXTERNAL, REPLICA IDENTITY FULL;
CREATE INDEX evidence_by_time ON zipper_internal.evidence (relation oid_ops, last_at);

CREATE TABLE zipper_internal.loads (
  load_id bigserial,
  relation zipper_internal.table_reference NOT NULL,
  action text NOT NULL,
  first_at bigint,
  last_at bigint,
  dated boolean NOT NULL,
  days date[] NOT NULL, -- of a merge, those still in force
  source text,
  source_rows bigint,
  inserted bigint NOT NULL,
  updated bigint NOT NULL,
  deleted bigint NOT NULL,
  unchanged bigint NOT NULL,
  role text NOT NULL,
  started_at timestamptz NOT NULL,
  duration interval NOT NULL,
  undone boolean NOT NULL DEFAULT false
);
ALTER TABLE zipper_internal.loads REPLICA IDENTITY FULL;
CREATE INDEX loads_by_table ON zipper_internal.loads (relation oid_ops, load_id);

CREATE INDEX evidence_by_key ON zipper_internal.evidence
  (relation oid_ops, key_columns, hashing, bucket, last_at, first_at, first_slot, last_slot);

-- The tracked tables that are unlogged. Whatever empties them empties this too.
CREATE UNLOGGED TABLE zipper_internal.survivors (relation zipper_internal.table_reference NOT NULL);
CREATE INDEX survivors_by_table ON zipper_internal.survivors (relation oid_ops);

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

-- Which of a table's snapshots stands for the history that it was adopted with.
CREATE TABLE zipper_internal.adoptions (relation zipper_internal.table_reference NOT NULL, at bigint NOT NULL);
ALTER TABLE zipper_internal.adoptions REPLICA IDENTITY FULL;
CREATE INDEX adoptions_by_table ON zipper_internal.adoptions (relation oid_ops);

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

-- Only a superuser may read the tables above. A dump takes this one instead,
-- which is always empty. Its filter adds the records of the tables that the dumping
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

-- ALTER DEFAULT PRIVILEGES may have opened the new tables to other roles.
DO $$
DECLARE
  granted record;
BEGIN
  FOR granted IN
    SELECT DISTINCT c.oid::pg_catalog.regclass AS relation, a.grantee
    FROM pg_catalog.pg_class c, pg_catalog.aclexplode(c.relacl) a
    WHERE c.relnamespace = 'zipper_internal'::pg_catalog.regnamespace::pg_catalog.oid AND a.grantee <> c.relowner
  LOOP
    EXECUTE pg_catalog.format('REVOKE ALL ON %s FROM %s', granted.relation,
      CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::pg_catalog.regrole::pg_catalog.text END);
  END LOOP;
END $$;

GRANT SELECT, INSERT ON zipper_internal.records TO PUBLIC;
GRANT EXECUTE ON FUNCTION zipper_internal.dump_records TO PUBLIC;
