-- Definitions that change under zipper, and users' triggers that it fires on its own account.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
CREATE ROLE regress_hazard_owner;
CREATE ROLE regress_hazard_other;
CREATE SCHEMA schema_hazards AUTHORIZATION regress_hazard_owner;
GRANT USAGE ON SCHEMA schema_hazards TO regress_hazard_other;
SET search_path = schema_hazards, public;
SET ROLE regress_hazard_owner;
SELECT CASE WHEN has_18 THEN 'NOT NULL k' ELSE 'CHECK (k IS NOT NULL)' END AS promise,
  CASE WHEN has_18 THEN 'VIRTUAL' ELSE 'STORED' END AS generated
FROM (SELECT current_setting('server_version_num')::int >= 180000 AS has_18) server \gset

-- A NOT NULL that is NOT VALID does not vouch for a key.
CREATE TABLE unsure (k text, v int);
INSERT INTO unsure VALUES (NULL, 1), ('a', 1), (NULL, 2);
ALTER TABLE unsure ADD :promise NOT VALID;
SELECT zipper_track('unsure', 'k');
DELETE FROM unsure WHERE k IS NULL;
SELECT zipper_track('unsure', 'k');
ALTER TABLE unsure REPLICA IDENTITY FULL;
ALTER TABLE unsure ALTER k DROP NOT NULL;
ALTER TABLE unsure ADD :promise NOT VALID;
SELECT * FROM zipper_check('unsure');
SELECT zipper_track('unsure', 'k');
SELECT count(*) FROM zipper_check('unsure');

-- Generated columns are followed, virtual ones too.
CREATE TABLE computed (k int PRIMARY KEY, v text, loud text GENERATED ALWAYS AS (upper(v) || k) :generated,
  same text GENERATED ALWAYS AS (v) :generated);
INSERT INTO computed VALUES (1, 'a');
SELECT zipper_follow('computed', on_alter => 'version');
INSERT INTO computed VALUES (2, 'b'), (3, NULL), (4, 'd');
UPDATE computed SET v = 'c' WHERE k = 1;
WITH gone AS (DELETE FROM computed WHERE k = 4 RETURNING k) INSERT INTO computed SELECT k, 'e' FROM gone;
ALTER TABLE computed ADD twice int GENERATED ALWAYS AS (k * 2) :generated;
UPDATE computed SET k = 5 WHERE k = 2;
SELECT k, v, loud, same, twice, end_date > '9000-01-01' FROM computed_history ORDER BY k, start_date;

-- A key that its type no longer takes does not stand in the way of the others.
CREATE TYPE label AS ENUM ('a', 'b');
CREATE TABLE labelled (k label, v int);
SELECT zipper_track('labelled', 'k');
INSERT INTO labelled VALUES ('a', 1, '2020-01-01'), ('b', 1, '2020-01-01');
INSERT INTO labelled VALUES ('a', 1, '2020-01-05'), ('b', 1, '2020-01-05');
ALTER TYPE label RENAME VALUE 'a' TO 'z';
INSERT INTO labelled VALUES ('b', 2, '2020-01-03');
SELECT * FROM labelled ORDER BY k, start_date;
SELECT * FROM zipper_erase('labelled', '{"k": "b"}');

-- A trigger cannot alter the table that a statement is writing versions to. A history is written only afterwards.
CREATE TABLE busy (k int PRIMARY KEY, v int);
INSERT INTO busy VALUES (1, 1);
SELECT zipper_follow('busy');
CREATE FUNCTION run() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN EXECUTE TG_ARGV[0]; RETURN NEW; END $$;
CREATE TRIGGER run BEFORE UPDATE ON busy FOR EACH ROW EXECUTE FUNCTION run('ALTER TABLE busy_history ADD w int');
UPDATE busy SET v = 2;
CREATE TRIGGER run BEFORE INSERT ON labelled FOR EACH ROW EXECUTE FUNCTION run('ALTER TABLE labelled RENAME v TO w');
INSERT INTO labelled VALUES ('z', 2);

-- Triggers find their names on the owner's search path.
CREATE TABLE audit (id serial, entry text);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO audit (entry) VALUES (concat_ws(' ', TG_TABLE_NAME, NEW.k, current_user));
  RETURN NULL;
END $$;
CREATE TABLE adopted (k int, start_date date, end_date date);
INSERT INTO adopted VALUES (1, NULL, NULL), (2, '2020-01-01', 'infinity'), (3, '2020-01-01', '2020-01-02');
CREATE TRIGGER audit AFTER UPDATE ON adopted FOR EACH ROW EXECUTE FUNCTION audit();
SELECT zipper_track('adopted', 'k', current_column => 'live', open_end => '9999-12-31', repair => true);
CREATE TABLE parted (k int PRIMARY KEY) PARTITION BY LIST (k);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES IN (2);
CREATE TABLE parted_3 PARTITION OF parted FOR VALUES IN (3);
INSERT INTO parted VALUES (1), (2), (3);
SELECT zipper_follow('parted', on_alter => 'version');
CREATE TRIGGER audit AFTER UPDATE ON parted_history FOR EACH ROW EXECUTE FUNCTION audit();
TRUNCATE parted_1;
DROP TABLE parted_2;
ALTER TABLE parted ADD v int DEFAULT 1;
SELECT entry FROM audit ORDER BY id;

-- Another role lends the owner neither its search path nor its temporary tables.
GRANT TRUNCATE ON parted, busy TO regress_hazard_other;
SET ROLE regress_hazard_other;
TRUNCATE parted;
CREATE TEMPORARY TABLE audit (entry text);
GRANT INSERT ON pg_temp.audit TO PUBLIC;
TRUNCATE parted;
TRUNCATE busy;
DISCARD TEMP;

RESET ROLE;

-- Partitions that CREATE SCHEMA makes are looked after like any others.
CREATE TABLE split (k int, v int) PARTITION BY LIST (k);
SELECT zipper_track('split', 'k');
CREATE TABLE spread (k int PRIMARY KEY, v varchar(10)) PARTITION BY LIST (k);
SELECT zipper_follow('spread');
CREATE SCHEMA schema_hazards_parts
  CREATE TABLE split_1 PARTITION OF split FOR VALUES IN (1)
  CREATE TABLE spread_1 PARTITION OF spread FOR VALUES IN (1);
TRUNCATE schema_hazards_parts.split_1;
INSERT INTO spread VALUES (1, 'a');

-- A history's trigger can write to a tracked table that has a foreign key.
CREATE TABLE tally (k int REFERENCES computed, n int);
SELECT zipper_track('tally', 'k');
INSERT INTO tally VALUES (1, 0);
CREATE TRIGGER run AFTER UPDATE ON spread_history FOR EACH ROW EXECUTE FUNCTION run('UPDATE tally SET n = n + 1');
TRUNCATE schema_hazards_parts.spread_1;
SELECT k, v, end_date > '9000-01-01' FROM spread_history;
SELECT n FROM tally WHERE end_date > '9000-01-01';

-- A history's column that was made too short is widened when it is followed again.
SELECT zipper_unfollow('spread');
ALTER TABLE spread_history ALTER v TYPE varchar(2);
SELECT zipper_follow('spread');
INSERT INTO spread VALUES (1, 'abcdef');
SELECT v FROM spread_history ORDER BY start_date;

DROP SCHEMA schema_hazards, schema_hazards_parts CASCADE;
DROP ROLE regress_hazard_owner, regress_hazard_other;
