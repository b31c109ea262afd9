-- With audit, a history says who opened and who closed each version.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_audit;
SET search_path = follow_audit, public;

\i sql/include/versions.sql

CREATE ROLE regress_editor;
CREATE ROLE regress_remover;
GRANT USAGE ON SCHEMA follow_audit TO PUBLIC;
CREATE TABLE f (k int PRIMARY KEY, v text);
GRANT ALL ON f TO PUBLIC;
INSERT INTO f VALUES (1, 'a'), (2, 'a'), (3, 'a');
SET zipper.actor = 'setup';
SELECT zipper_follow('f', audit => true);
RESET zipper.actor;
CREATE VIEW signed AS SELECT k, v, opened_by, opened_note, closed_by, closed_note FROM f_history ORDER BY k, start_date;

-- One role edits, another deletes, and a write that changes nothing signs nothing.
SET ROLE regress_editor;
UPDATE f SET v = 'b' WHERE k = 1;
UPDATE f SET v = v;
SET ROLE regress_remover;
DELETE FROM f WHERE k = 1;
BEGIN;
SET LOCAL zipper.actor = 'support desk';
SET LOCAL zipper.note = 'ticket 12';
UPDATE f SET v = 'b' WHERE k = 2;
COMMIT;
TRUNCATE f;
RESET ROLE;
TABLE signed;

-- Switched off, the columns keep their past and open no version. Switched on, the same ones are filled.
SET zipper.actor = 'later';
INSERT INTO f VALUES (4, 'a');
SELECT zipper_follow('f', audit => false);
UPDATE f SET v = v;
UPDATE f SET v = 'b';
SELECT zipper_follow('f', audit => true);
SELECT zipper_follow('f');
DROP TABLE f;
SELECT * FROM signed WHERE k = 4;

-- The source's own columns of those names are data, whenever it gets them.
CREATE TABLE tickets (k int PRIMARY KEY, closed_by int, note text);
INSERT INTO tickets VALUES (1, 7, 'own');
SELECT zipper_follow('tickets', audit => true, on_alter => 'version');
ALTER TABLE tickets ADD opened_by int DEFAULT 8;
ALTER TABLE tickets RENAME note TO closed_note;
DELETE FROM tickets;
SELECT versions('tickets_history');

-- Given later, audit does not take over the past of a dropped column. zipper_track cannot choose a name.
CREATE TABLE late (k int PRIMARY KEY, closed_by text, opened_by text);
INSERT INTO late VALUES (1, 'own', 'own');
SELECT zipper_follow('late', on_alter => 'version');
ALTER TABLE late DROP opened_by;
SELECT zipper_track('late_history', audit => true);
SELECT zipper_follow('late', audit => true);
DELETE FROM late;
SELECT versions('late_history');
SELECT audit FROM zipper_tables WHERE relation = 'late_history'::regclass;

DROP SCHEMA follow_audit CASCADE;
DROP ROLE regress_editor, regress_remover;
