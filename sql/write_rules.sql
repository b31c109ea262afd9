\i sql/include/loading.sql
-- Writes one row for key 1 by each path, takes it back, and gives the SQLSTATE or the value that was stored.
CREATE FUNCTION each_path(value text) RETURNS TABLE (paths text, result text) LANGUAGE plpgsql AS $$
DECLARE
  path record;
  results jsonb := '{}';
BEGIN
  FOR path IN VALUES
    ('insert', 'INSERT INTO t (k, v) VALUES (1, %L)'), ('update', 'UPDATE t SET v = %L WHERE k = 1'),
    ('late insert', 'INSERT INTO t (k, v, start_date) VALUES (1, %L, d(2))'),
    ('import', 'INSERT INTO t (k, v, start_date, end_date) VALUES (1, %L, d(-5), d(-4))'),
    ('merge', 'SELECT load($q$SELECT 1 k, %L::text v$q$, 9)'), ('late merge', 'SELECT load($q$SELECT 1 k, %L::text v$q$, 2)'),
    ('correction', 'SELECT load($q$SELECT 1 k, %L::text v$q$, 5)'),
    ('snapshot', 'SELECT load($q$SELECT 1 k, %L::text v$q$, 9, $q$''snapshot''$q$)')
  LOOP
    BEGIN
      EXECUTE format(path.column2, value);
      SET CONSTRAINTS ALL IMMEDIATE;
      RAISE 'stored %', (SELECT string_agg(DISTINCT v, ' ') FROM t WHERE k = 1 AND v NOT IN ('a', 'b'));
    EXCEPTION WHEN OTHERS THEN
      results := results || jsonb_build_object(path.column1, CASE SQLSTATE WHEN 'P0001' THEN SQLERRM ELSE SQLSTATE END);
    END;
  END LOOP;
  RETURN QUERY SELECT CASE count(*) WHEN 8 THEN 'all' ELSE string_agg(key, ', ' ORDER BY key COLLATE "C") END, r.value
    FROM jsonb_each_text(results) r GROUP BY 2 ORDER BY r.value COLLATE "C";
END $$;
CREATE PROCEDURE filled(columns text) LANGUAGE sql AS $$CALL fresh(columns); SELECT play('log 1=a@1 1=b@5 2=x@1')$$;

CALL filled($$k int, v varchar(3) NOT NULL CHECK (v <> 'bad')$$);
SELECT * FROM each_path('ok');
SELECT * FROM each_path(NULL);
SELECT * FROM each_path('bad');
SELECT * FROM each_path('long');

CREATE DOMAIN word AS text NOT NULL CHECK (VALUE <> 'bad');
CALL filled('k int, v word');
SELECT * FROM each_path(NULL);
SELECT * FROM each_path('bad');
SELECT load('SELECT 3 k', 9, 'partial => true');
SELECT load('SELECT 3 k, NULL v', 9, 'ignore_nulls => true');
SELECT load('SELECT 1 k, NULL v', 9, 'ignore_nulls => true'), play('changes 9 2');

CREATE TABLE words (v text PRIMARY KEY);
INSERT INTO words VALUES ('a'), ('b'), ('x'), ('ok');
CALL filled('k int, v text REFERENCES words ON DELETE CASCADE');
SELECT * FROM each_path('ok');
SELECT * FROM each_path('bad');
DELETE FROM words WHERE v = 'a';
DELETE FROM words WHERE v = 'x';
CALL filled('k int, v text REFERENCES words DEFERRABLE INITIALLY DEFERRED');
SELECT * FROM each_path('bad');
BEGIN;
SELECT play('changes 6 1=new; insert 6 2=new');
INSERT INTO words VALUES ('new');
COMMIT;
-- A row that is versioned before the deferred check is still checked.
BEGIN;
INSERT INTO t VALUES (3, 'bad', d(1));
INSERT INTO t VALUES (3, 'ok', d(2));
COMMIT;
BEGIN;
INSERT INTO t VALUES (3, 'bad', d(1));
UPDATE t SET v = 'ok' WHERE k = 3;
COMMIT;

-- A unique index over current versions.
CALL filled('k int, v text');
CREATE UNIQUE INDEX ON t (v) WHERE end_date = '9999-12-31';
SELECT * FROM each_path('x');
SELECT play('changes 6 2=y; changes 7 1=x');
-- A check on the period.
ALTER TABLE t ADD CHECK (end_date <> d(7));
SELECT play('changes 8 1');
SELECT play('insert 8 1=z');

-- A value may move between keys within a load, whatever their order. It may not end up with two.
CALL fresh();
CREATE UNIQUE INDEX ON t (v) WHERE end_date = '9999-12-31';
SELECT play('changes 1 1=a 2=b; changes 2 1=b 2=a; full 3 1=a; changes 3 1=b 2=a; retract 3; rollback 1'), story();
SELECT refusal($$SELECT play('changes 2 1=c 2=c')$$);
SELECT play('changes 2 3=c 4=c');
SELECT play('changes 2 1=c; changes 3 2=a; retract 2');
CALL fresh();
ALTER TABLE t ADD EXCLUDE USING gist (int4range(ascii(v), ascii(v), '[]') WITH &&, daterange(start_date, end_date, '[]') WITH &&);
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER watch AFTER INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION pass();
SELECT play('changes 1 1=a 2=b; changes 2 1=b 2=a; changes 3 1=a 2=b; rollback 2'), story();
SELECT play('changes 1 3=a');

-- Other indexes find every version.
CALL filled('k int, v text');
CREATE INDEX ON t (upper(v));
CREATE INDEX ON t USING hash (start_date);
SELECT play('insert 3 1=c; changes 7 1=d 3=p; changes 7 3=q; changes 9 1=e; rollback 8');
UPDATE t SET v = 'y' WHERE k = 2;
SET enable_seqscan = off;
SELECT string_agg(v, '' ORDER BY v) FROM t WHERE upper(v) > '';
SELECT string_agg(v, '' ORDER BY v) FROM t WHERE start_date IN (d(1), d(7), d(9));
RESET enable_seqscan;

-- Defaults.
CALL fresh($$k int, v text DEFAULT 'unset', w text$$);
INSERT INTO t (k, start_date) VALUES (1, d(1));
SELECT load($$SELECT 2 k, 'w' w$$, 1, 'partial => true'), story();

-- A BEFORE trigger shapes the row before it is compared.
CREATE FUNCTION tidy() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.v = 'fail' THEN RAISE division_by_zero; END IF;
  NEW.v := lower(NEW.v);
  RETURN CASE WHEN NEW.v <> 'skip' THEN NEW END;
END $$;
CALL filled('k int, v text');
CREATE TRIGGER tidy BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION tidy();
SELECT * FROM each_path('OK');
SELECT * FROM each_path('fail');
SELECT * FROM each_path('skip');
SELECT play('changes 6 1=B; insert 7 1=B; full 8 1=B 2=X'), story();
-- One that would fire after zipper's could cancel a row whose predecessor is already closed.
ALTER TRIGGER tidy ON t RENAME TO "über";
INSERT INTO t VALUES (1, 'skip');
SELECT story();

-- It sees the values that a partial row keeps, and so cannot change that row's key.
CALL fresh('k int, a text, b text, ab text');
CREATE FUNCTION derive() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.k := abs(NEW.k);
  NEW.ab := concat(NEW.a, NEW.b);
  RETURN NEW;
END $$;
CREATE TRIGGER derive BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION derive();
SELECT load($$SELECT -1 k, 'a' a, 'b' b, NULL ab$$, 1);
SELECT load($$SELECT 1 k, 'A' a$$, 2, 'partial => true');
SELECT load($$SELECT 1 k, NULL a, 'B' b, NULL ab$$, 3, 'ignore_nulls => true'), story();
SELECT load($$SELECT -1 k, 'z' a$$, 4, 'partial => true');

-- AFTER triggers see enough to keep a copy of the table.
CALL fresh();
CREATE TABLE copy (version text, times int);
CREATE FUNCTION copy_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO copy VALUES (OLD::text, -1), (NEW::text, 1);
  RETURN NULL;
END $$;
CREATE FUNCTION differences() RETURNS SETOF copy LANGUAGE sql AS $$
  SELECT version, sum(times) FROM (TABLE copy UNION ALL SELECT t::text, -1 FROM t) both_sides
  WHERE version IS NOT NULL GROUP BY 1 HAVING sum(times) <> 0 ORDER BY 1 $$;
CREATE TRIGGER copy AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION copy_row();
SELECT play('full 1 1=a 2=x 3=p; full 3 1=b 3=p; changes 2 1=c; changes 3 1=c; retract 2; rollback 1');
SELECT * FROM differences();
SELECT play('insert 4 1=d; insert 2 1=e');
SELECT * FROM differences();
UPDATE t SET v = 'y' WHERE k = 2;
DELETE FROM t WHERE k = 3;
SELECT * FROM differences();

-- A trigger's own writes to the table are versioned.
CALL fresh();
CREATE FUNCTION echo() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO t VALUES (NEW.k + 100, NEW.v, NEW.start_date);
  RETURN NEW;
END $$;
CREATE TRIGGER echo AFTER INSERT ON t FOR EACH ROW WHEN (NEW.k < 100) EXECUTE FUNCTION echo();
SELECT play('changes 1 1=a; insert 2 1=b; changes 3 1=c'), story();

-- Statement triggers and their transition tables.
CALL fresh();
CREATE TABLE heard (n serial, what text);
CREATE FUNCTION hear() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO heard (what) SELECT TG_OP || ' ' || coalesce(string_agg(v, '' ORDER BY v), 'none') FROM written;
  RETURN NULL;
END $$;
CREATE TRIGGER inserts AFTER INSERT ON t REFERENCING NEW TABLE written EXECUTE FUNCTION hear();
CREATE TRIGGER updates AFTER UPDATE ON t REFERENCING OLD TABLE written EXECUTE FUNCTION hear();
CREATE TRIGGER deletes AFTER DELETE ON t REFERENCING OLD TABLE written EXECUTE FUNCTION hear();
SELECT play('full 1 1=a 2=x; full 2 1=b; rollback 1; insert 3 1=c 2=y');
SELECT what FROM heard ORDER BY n;

-- READ ONLY.
SET default_transaction_read_only = on;
SELECT zipper_merge('t', 'step_rows', d(3), 'changes', 'dt', 'gone');
SELECT zipper_rollback('t', d(1));
SELECT zipper_retract('t', d(3));
SELECT counts(m) FROM zipper_merge('t', 'step_rows', d(3), 'changes', 'dt', 'gone', dry_run => true) m;
SELECT * FROM zipper_rollback('t', d(1), dry_run => true);
SELECT * FROM zipper_retract('t', d(3), dry_run => true);
RESET default_transaction_read_only;
\i sql/include/loading_end.sql
