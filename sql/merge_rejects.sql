-- max_rejected sets bad rows aside, and zipper_rejects lists them.
\i sql/include/loading.sql
CREATE VIEW rejects AS SELECT reason, data FROM zipper_rejects(to_regclass('t'));

CALL fresh('k int, v int NOT NULL CHECK (v < 100), id int GENERATED ALWAYS AS IDENTITY CHECK (id IS NOT NULL)');
SELECT load('SELECT k, k v FROM generate_series(1, 8) k', 1);
CREATE TABLE dirty (k, v, dt) AS VALUES ('1', '11', '2020-01-02'), ('2', 'two', '2020-01-02'), ('3', NULL, '2020-01-02'),
  ('4', '400', '2020-01-02'), ('5', '50', '2020-01-02'), ('5', '51', '2020-01-02'), ('6', '60', 'someday'),
  ('7', '70', NULL), (NULL, '0', '2020-01-02'), ('Total', '642', '2020-01-02'), ('9', '9', '2999-01-01');

-- One too many refuses the load, with that row's own error.
SELECT refusal($$SELECT load('TABLE dirty', NULL, '''snapshot'', ''dt'', max_rejected => 9')$$);
SELECT refusal($$SELECT load('TABLE dirty', NULL, '''snapshot'', ''dt'', max_rejected => 1')$$);
SELECT load('TABLE dirty', NULL, 'max_rejected => -1');
SELECT load('TABLE dirty', NULL, $$'snapshot', 'dt', max_rejected => 10, dry_run => true$$);
SELECT count(*) FROM rejects;

-- A rejected row leaves its key as it was. Only key 8 is lacking.
SELECT stage('TABLE dirty');
SET client_min_messages = notice;
\set VERBOSITY default
SELECT counts(m) FROM zipper_merge('t', 's', mode => 'snapshot', date_column => 'dt', max_rejected => 10) m;
\set VERBOSITY sqlstate
SET client_min_messages = warning;
SELECT story();
TABLE rejects;
SELECT count(*), action FROM zipper_rejects('t') JOIN zipper_loads('t') USING (load_id) GROUP BY action;

-- Only those who may read the whole table see them.
CREATE ROLE regress_rejects_reader;
GRANT USAGE ON SCHEMA loading TO regress_rejects_reader;
SET ROLE regress_rejects_reader;
SELECT count(*) FROM zipper_rejects('t');
RESET ROLE;
GRANT SELECT ON t TO regress_rejects_reader;
SET ROLE regress_rejects_reader;
SELECT count(*) FROM zipper_rejects('t');
RESET ROLE;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SET ROLE regress_rejects_reader;
SELECT count(*) FROM zipper_rejects('t');
RESET ROLE;
DROP OWNED BY regress_rejects_reader;
DROP ROLE regress_rejects_reader;

-- The same in an undated snapshot, with missing_at, and among several snapshots.
CALL fresh('k int, v int CHECK (v < 100)');
SELECT load('SELECT k, k v FROM generate_series(1, 4) k', 1);
SELECT load($$SELECT * FROM (VALUES (1, 'x', d(2)), (2, '200', d(2)), (3, '3', d(1))) r (k, v, dt)$$, NULL,
            $$date_column => 'dt', missing_at => d(3), max_rejected => 2$$), story();
SELECT load($$SELECT * FROM (VALUES (1, '10', d(4)), (2, '20', d(4)), (3, '3', d(4)), (1, 'x', d(5)), (2, '200', d(5)),
                                    (1, '11', d(6)), (2, '21', d(6))) r (k, v, dt)$$, NULL, $$'snapshot', 'dt', max_rejected => 2$$), story();
SELECT load($$SELECT * FROM (VALUES (1, 'x')) r (k, v)$$, NULL, $$'snapshot', max_rejected => 1$$), story();

-- A lower row stands in for a rejected one, and a row is judged with the values that it keeps.
CREATE DOMAIN required AS text NOT NULL;
CALL fresh('k int, v int CHECK (v < 100), w required');
SELECT load($$SELECT 1 k, *, 'w' w FROM (VALUES (1, 1), (2, 2), (300, 3)) r (v, n)$$, 1, $$sequence_column => 'n', max_rejected => 1$$);
SELECT load($$SELECT k, 5 v, NULL w FROM generate_series(1, 2) k$$, 2, $$ignore_nulls => true, max_rejected => 1$$), story();
TABLE rejects;

-- A partition's own constraint, a generated column, and bad rows throughout many batches.
DROP TABLE t;
CREATE TABLE t (k int, v int, twice int GENERATED ALWAYS AS (v * 2) STORED CHECK (twice <> 14), note text) PARTITION BY HASH (k);
CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE t1 (note text, v int CHECK (v <> 3), k int, twice int GENERATED ALWAYS AS (v * 2) STORED CONSTRAINT t_twice_check CHECK (twice <> 14));
ALTER TABLE t ATTACH PARTITION t1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT zipper_track('t', 'k');
SELECT load($$SELECT k, CASE k % 10 WHEN 0 THEN 'none' ELSE (k % 10)::text END v, repeat(md5(k::text), k % 200) note
              FROM generate_series(1, 3000) k$$, 1, 'max_rejected => 1000');
SELECT substring(reason FROM 'invalid input|t_twice_check|t1_v_check'), count(*) FROM rejects GROUP BY 1 ORDER BY 1;
SELECT count(*) FROM (SELECT k, note FROM t UNION ALL SELECT (data->>'k')::int, data->>'note' FROM rejects) r JOIN s USING (k, note);


-- Without a journal, a late change that ends at a snapshot which rejected its key's row is not passed over in silence.
CALL fresh('k int, v int', 'journal => false');
SELECT load($$SELECT * FROM (VALUES (1, '1'), (2, '1')) s(k, v)$$, 1, $$'snapshot'$$);
SELECT load($$SELECT * FROM (VALUES (1, 'x'), (2, '1')) s(k, v)$$, 5, $$'snapshot', max_rejected => 1$$);
SELECT load($$SELECT 2 AS k, 7 AS v$$, 3);
SELECT load($$SELECT 1 AS k, 7 AS v$$, 3);
SELECT story();

-- A generated column's NOT NULL counts too, also where it is virtual, as from PostgreSQL 18 on.
SELECT CASE WHEN current_setting('server_version_num')::int >= 180000 THEN 'VIRTUAL' ELSE 'STORED' END AS kind \gset
CALL fresh('k int, v int, twice int NOT NULL GENERATED ALWAYS AS (2 * v) ' || :'kind');
SELECT load($$SELECT * FROM (VALUES (1, 1), (2, NULL)) s(k, v)$$, 1, 'max_rejected => 1');
SELECT reason, data FROM zipper_rejects('t');
\i sql/include/loading_end.sql
