-- A traveller writes nothing, sees no present in silence, and gains no right but that to travel.
\set VERBOSITY terse
\pset format unaligned
\pset tuples_only on
\set ECHO none
\i sql/include/reading.sql
\set ECHO all
CREATE FUNCTION state(statement text) RETURNS text LANGUAGE sql AS 'SELECT left(outcome($1), 5) || $$  $$ || $1';

SELECT clock_timestamp() AS unborn \gset
CREATE TABLE parents (id int PRIMARY KEY, name text);
CREATE TABLE children (id serial PRIMARY KEY, parent int REFERENCES parents DEFERRABLE);
CREATE TABLE plain (id int);
CREATE TABLE rates (id int PRIMARY KEY);
CREATE TEMP TABLE own (id int PRIMARY KEY);
CREATE TEMP TABLE scratch (id int REFERENCES own);
CREATE TEMP TABLE copied (id int);
SELECT zipper_follow('parents'), zipper_follow('children'), zipper_follow('own'), zipper_track('rates');
SELECT zipper_create_views('parents_history');
CREATE MATERIALIZED VIEW frozen AS TABLE parents;
CREATE VIEW over_plain AS TABLE plain;
PREPARE orphan AS INSERT INTO children VALUES (5, 1);
INSERT INTO parents VALUES (1, 'Ada');
INSERT INTO own VALUES (1);
SELECT clock_timestamp() AS past \gset
DELETE FROM parents;
DELETE FROM own;

SELECT state(statement) FROM unnest(ARRAY[
  $$SELECT zipper_travel(now() + '1 hour')$$, $$SELECT zipper_travel('-infinity')$$,
  $$SELECT zipper_travel(now(), NULL)$$, $$SELECT zipper_travel(now(), unfollowed => 'past')$$]) statement;

-- Writes, whatever mode the transaction asks for.
SELECT zipper_travel(:'past');
BEGIN READ WRITE;
SET TRANSACTION READ WRITE;
SELECT state(statement) FROM unnest(ARRAY[
  'INSERT INTO children VALUES (5, 1)', 'EXECUTE orphan', 'UPDATE parents SET name = NULL', 'DELETE FROM plain',
  'WITH gone AS (DELETE FROM parents RETURNING id) SELECT * FROM gone', 'INSERT INTO rates VALUES (1)',
  'MERGE INTO plain USING parents ON false WHEN NOT MATCHED THEN INSERT VALUES (1)', 'SELECT FROM parents FOR SHARE',
  'TRUNCATE children', $$COPY plain FROM '/dev/null'$$, 'ALTER TABLE plain ADD FOREIGN KEY (id) REFERENCES parents',
  'REFRESH MATERIALIZED VIEW frozen', 'CREATE TABLE made AS TABLE parents',
  'EXPLAIN ANALYZE CREATE TABLE made AS TABLE parents', $$SELECT nextval('children_id_seq')$$,
  $$SELECT zipper_restore('parents', now())$$, $$SELECT zipper_merge('rates', 'copied')$$,
  'INSERT INTO own VALUES (2)', $$COPY own FROM '/dev/null'$$, 'INSERT INTO scratch VALUES (1)']) statement;
-- A temporary table without a history takes rows, as in any read-only transaction.
INSERT INTO copied SELECT id FROM parents;
SELECT zipper_travel(NULL);
INSERT INTO plain TABLE copied RETURNING id;
COMMIT;

-- A transaction that asked to be read-only stays so.
SELECT zipper_travel(:'past');
BEGIN READ ONLY;
SELECT zipper_travel(NULL);
DELETE FROM plain;
ROLLBACK;
SELECT zipper_travel(NULL);

-- Checks that are put off would run in the past.
BEGIN;
SET CONSTRAINTS ALL DEFERRED;
INSERT INTO children VALUES (5, 1);
SELECT state(format('SELECT zipper_travel(%L)', :'past')) ~ '^25001', state(format('SET zipper.travel = %L', :'past')) ~ '^25001';
ROLLBACK;
WITH added AS (INSERT INTO children VALUES (5, 1)) SELECT zipper_travel(:'past');
SELECT count(*), zipper_travel_time() IS NULL FROM children;

-- What has no past.
SELECT zipper_travel(:'past');
SELECT state(statement) FROM unnest(ARRAY[
  'TABLE plain', 'TABLE over_plain', 'TABLE frozen', 'SELECT FROM parents WHERE id IN (TABLE plain)',
  'SELECT ctid FROM parents', 'SELECT FROM parents WHERE xmin = 1', 'SELECT FROM parents TABLESAMPLE system (50)',
  'TABLE pg_class', 'TABLE information_schema.sql_parts', 'TABLE children_id_seq', 'TABLE zipper_tables']) statement;
COPY plain TO STDOUT;
SELECT zipper_travel(:'past', unfollowed => 'present');
SELECT name FROM plain JOIN parents USING (id);
COPY plain TO STDOUT;
SELECT zipper_travel(:'unborn');
SELECT state(statement) FROM unnest(ARRAY[
  'TABLE parents', 'SELECT FROM parents WHERE false', 'TABLE parents_history_current']) statement;
SET zipper.travel = 'teatime';
TABLE parents;
SELECT zipper_travel(NULL);

-- A gap is refused, and so is a time that is pruned after it has been read.
ALTER TABLE parents DISABLE TRIGGER USER;
INSERT INTO parents VALUES (2, 'Bo');
SELECT clock_timestamp() AS unseen \gset
ALTER TABLE parents ENABLE TRIGGER USER;
SELECT zipper_travel(:'unseen');
SELECT state('TABLE parents');
SELECT zipper_travel(:'past');
TABLE parents;
SELECT zipper_travel(NULL);
SELECT FROM zipper_prune('parents', now());
SELECT zipper_travel(:'past');
SELECT state('TABLE parents');
SELECT zipper_travel(NULL);

-- A day's version is not final until the day is over.
CREATE TABLE daily (id int PRIMARY KEY);
SELECT zipper_follow('daily', grain => 'date');
BEGIN;
SELECT zipper_travel(now(), true);
SELECT state('TABLE daily');
ROLLBACK;

-- Rights.
CREATE ROLE regress_ann;
CREATE ROLE regress_bob;
CREATE TABLE members (name name PRIMARY KEY, team int);
CREATE TABLE papers (id int PRIMARY KEY, team int, body text);
ALTER TABLE papers ENABLE ROW LEVEL SECURITY;
CREATE POLICY of_team ON papers USING (team IN (SELECT team FROM members WHERE name = current_user) AND papers IS NOT NULL);
SELECT zipper_follow('members'), zipper_follow('papers');
CREATE VIEW bodies AS SELECT body FROM papers;
GRANT SELECT ON members, papers, bodies TO regress_ann, regress_bob;
INSERT INTO members VALUES ('regress_ann', 1), ('regress_bob', 2);
INSERT INTO papers VALUES (1, 1, 'first'), (2, 2, 'second'), (3, 1, 'third');
SELECT clock_timestamp() AS joined \gset
DELETE FROM members;
UPDATE papers SET body = 'blank';

SET ROLE regress_ann;
SELECT left(outcome(format(statement, :'joined')), 5) FROM unnest(ARRAY[
  'SELECT zipper_travel(%L)', 'SET zipper.travel = %L', $$SELECT set_config('zipper.travel', %L, false)$$]) statement;
SELECT count(*), zipper_travel_time() IS NULL FROM papers;
RESET ROLE;

-- A direct read needs the table and its history. A view's owner lends both.
GRANT EXECUTE ON FUNCTION zipper_travel TO regress_ann;
GRANT SELECT ON members_history TO regress_ann, regress_bob;
SET ROLE regress_ann;
SELECT zipper_travel(:'joined');
SELECT id FROM papers;
SELECT body FROM bodies ORDER BY 1;
SELECT zipper_travel(NULL);
RESET ROLE;
GRANT SELECT (id, team) ON papers_history TO regress_ann;
GRANT SELECT ON papers_history TO regress_bob;
PREPARE papers AS SELECT array_agg(id ORDER BY id) FROM papers;
SELECT zipper_travel(:'joined');
SET ROLE regress_ann;
EXECUTE papers;
SELECT body FROM papers;
SELECT id FROM papers WHERE 1 / (team - 2) <> 0 ORDER BY id;
SET ROLE regress_bob;
EXECUTE papers;
COPY papers TO STDOUT;
RESET ROLE;
SELECT zipper_travel(NULL);

-- The history's own policies apply too. If they show a role nothing, that is an error.
CREATE POLICY early ON papers_history TO regress_ann USING (id < (SELECT max(id) FROM papers));
SELECT zipper_travel(:'joined');
SET ROLE regress_ann;
EXECUTE papers;
SET ROLE regress_bob;
EXECUTE papers;
RESET ROLE;
SELECT zipper_travel(NULL);
REVOKE SELECT ON members FROM regress_ann;
GRANT SELECT ON members_history TO regress_ann;
SELECT zipper_travel(:'joined');
SET ROLE regress_ann;
TABLE members;
RESET ROLE;
SELECT zipper_travel(NULL);

DROP TABLE own, own_history, scratch, copied;
DROP SCHEMA reading CASCADE;
DROP OWNED BY regress_ann;
DROP ROLE regress_ann, regress_bob;
