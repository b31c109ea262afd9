-- A followed table's name stands for its history, and where it cannot, the error shows a way that works.
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
CREATE SCHEMA follow_names;
SET search_path = follow_names, public;
CREATE DOMAIN label AS text CHECK (VALUE <> '');
CREATE TABLE app (gone int, k int PRIMARY KEY, v label, secret text) PARTITION BY LIST (k);
CREATE TABLE app_all PARTITION OF app DEFAULT;
INSERT INTO app VALUES (0, 1, 'a', 'hidden'), (0, 2, 'b', 'hidden');
SELECT zipper_follow('app', exclude => 'secret');

SELECT * FROM zipper_known(NULL::app, now());
SELECT zipper_track('follow_names.app_history', journal => true);
ALTER TABLE app DROP gone;
UPDATE app SET v = 'c' WHERE k = 1;
SELECT now() AS known \gset
DELETE FROM app WHERE k = 2;
-- Its rows have no period, so they are the versions that were current.
SELECT * FROM zipper_known(NULL::app, :'known') ORDER BY k;
SELECT * FROM zipper_known(NULL::app, now());
SELECT v FROM zipper_known(NULL::app, :'known') WHERE k = 2;
SELECT count(*) FROM zipper_known(NULL::app_history, :'known');

SELECT FROM app a WHERE zipper_asof(a, now());
SELECT zipper_period(a) FROM app_all a;
SELECT zipper_status('app_all');
SELECT zipper_rollback('app', now());
SELECT zipper_restore_all(now(), '{app_history}');

-- An erase says so if the row lives on, even in a dry run, and the history lacks it until it is written.
SELECT * FROM zipper_erase('app', '{"k": 1}', dry_run => true);
SELECT * FROM zipper_erase('app', '{"k": 1}');
SELECT problem, key FROM zipper_check('app');
UPDATE app SET v = 'anonymous' WHERE k = 1;
SELECT k, v FROM app_history WHERE k = 1;
-- It is silent if the row is gone, be it in the same transaction, whose commit brings nothing back.
SELECT * FROM zipper_erase('app', '{"k": 2}');
BEGIN;
UPDATE app SET v = 'last' WHERE k = 1;
DELETE FROM app WHERE k = 1;
SELECT FROM zipper_erase('app', '{"k": 1}');
COMMIT;
SELECT count(*) FROM app_history;
-- Nor does a deletion that comes after the erase.
INSERT INTO app VALUES (3, 'd');
\set VERBOSITY terse
SELECT * FROM zipper_erase('app', '{"k": 3}');
DELETE FROM app;
SELECT (SELECT count(*) FROM app_history), count(*) FROM zipper_feed('app') WHERE old IS NOT NULL OR new IS NOT NULL;

DROP SCHEMA follow_names CASCADE;
