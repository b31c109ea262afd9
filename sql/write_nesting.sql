-- Writes amid users' triggers, rules, foreign keys and savepoints.
\i sql/include/loading.sql

-- A first merge meets the versions that its triggers, or the functions of its source, write for other keys.
CREATE FUNCTION add_next(k int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  IF k = 1 THEN INSERT INTO t VALUES (2, 'open', d(1), DEFAULT), (3, 'closed', d(1), d(9)); END IF;
  RETURN k;
END $$;
CREATE FUNCTION adding() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM add_next(NEW.k); RETURN NEW; END$$;
CALL fresh();
CREATE TRIGGER adding BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION adding();
SELECT load($$SELECT k, 'a' v FROM generate_series(1, 3) k$$, 5);
SELECT story();
CALL fresh();
CREATE VIEW calling AS SELECT add_next(k) k, 'a' v FROM generate_series(0, 3) k;
SELECT counts(m) FROM zipper_merge('t', 'calling', d(5)) m;
SELECT story();

-- A merge and a trigger that fires as it writes meet each other's sightings. A snapshot is stored too late for that.
CREATE FUNCTION running() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN EXECUTE TG_ARGV[0]; RETURN NEW; END$$;
CALL fresh();
INSERT INTO t SELECT k, 'a', d(1) FROM generate_series(1, 3) k;
CREATE TRIGGER running BEFORE UPDATE ON t FOR EACH ROW WHEN (OLD.k = 2)
  EXECUTE FUNCTION running($$INSERT INTO t VALUES (1, 'late', d(3)), (3, 'a', d(9))$$);
SELECT load($$SELECT k, CASE k WHEN 1 THEN 'a' ELSE 'b' END v FROM generate_series(1, 3) k$$, 5, $$'snapshot'$$);
SELECT load($$SELECT k, CASE k WHEN 1 THEN 'a' ELSE 'b' END v FROM generate_series(1, 3) k$$, 5);
SELECT story();

-- A rule's OLD is the current version.
CALL fresh();
INSERT INTO t VALUES (1, 'a', d(1)), (1, 'b', d(2)), (2, 'x', d(1)), (2, 'y', d(2));
CREATE TABLE said (what text);
CREATE RULE updates AS ON UPDATE TO t DO ALSO INSERT INTO said VALUES (OLD.v || ' to ' || NEW.v);
CREATE RULE deletes AS ON DELETE TO t WHERE OLD.k = 2 DO INSTEAD
  INSERT INTO said SELECT OLD.v || ' of ' || count(*) FROM t other WHERE other.k = OLD.k GROUP BY OLD.v;
CREATE VIEW through AS SELECT k, v FROM t;
UPDATE t SET v = 'c' WHERE k = 1;
UPDATE through SET v = 'z' WHERE k = 2;
DELETE FROM t;
SELECT * FROM said;
SELECT story();

-- A trigger may write to a tracked table within another table's cascade. A cascade into the table itself is refused.
CREATE TABLE regions (id int PRIMARY KEY);
INSERT INTO regions VALUES (1), (2);
CALL fresh('k int, region int REFERENCES regions ON DELETE CASCADE, lines int');
INSERT INTO t VALUES (1, 2, 9, d(1)), (1, 1, 3, d(2)), (2, 1, 1, d(1));
CREATE TABLE orders (id int PRIMARY KEY);
CREATE TABLE lines (id int REFERENCES orders ON DELETE CASCADE, k int);
INSERT INTO orders VALUES (1), (2);
INSERT INTO lines VALUES (1, 1), (1, 2), (2, 0);
CREATE FUNCTION count_down() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE t SET lines = lines - 1 WHERE k = OLD.k;
  DELETE FROM t WHERE lines = 0;
  DELETE FROM regions WHERE id = 2 AND OLD.k = 0;
  RETURN OLD;
END $$;
CREATE TRIGGER count_down BEFORE DELETE ON lines FOR EACH ROW EXECUTE FUNCTION count_down();
CREATE FUNCTION only_current() RETURNS trigger LANGUAGE plpgsql AS
  $$BEGIN ASSERT OLD.end_date = '9999-12-31'; RETURN NEW; END$$;
CREATE TRIGGER only_current BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION only_current();
DELETE FROM orders WHERE id = 1;
SELECT story();
DELETE FROM orders WHERE id = 2;

-- Statement triggers fire once for each kind of write, after all row triggers.
CREATE FUNCTION say() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO said VALUES (CASE TG_LEVEL WHEN 'ROW' THEN lower(TG_OP) ELSE TG_OP END);
  RETURN NULL;
END $$;
CREATE FUNCTION count_new() RETURNS trigger LANGUAGE plpgsql AS
  $$BEGIN INSERT INTO said SELECT count(*) || ' new' FROM added; RETURN NULL; END$$;
CREATE PROCEDURE listen(tracked regclass) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('
    CREATE TRIGGER zz_row AFTER INSERT OR UPDATE OR DELETE ON %1$s FOR EACH ROW EXECUTE FUNCTION say();
    CREATE TRIGGER whole AFTER INSERT OR UPDATE OR DELETE ON %1$s EXECUTE FUNCTION say();
    CREATE TRIGGER zz_new AFTER INSERT ON %1$s REFERENCING NEW TABLE AS added EXECUTE FUNCTION count_new()', tracked);
END $$;
CREATE FUNCTION heard(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  TRUNCATE said;
  EXECUTE statement;
  RETURN (SELECT string_agg(what, ' ' ORDER BY ctid) FROM said);
END $$;
CALL fresh();
INSERT INTO t SELECT k, 'a', d(1) FROM generate_series(1, 12) k;
CALL listen('t');
SELECT heard($$UPDATE t SET v = CASE k WHEN 3 THEN v ELSE 'b' END WHERE k <= 3$$);
SELECT heard($$DELETE FROM t WHERE k IN (4, 5)$$);
SELECT heard($$INSERT INTO t VALUES (6, 'b'), (20, 'b')$$);
SELECT heard($$INSERT INTO t VALUES (7, 'b'), (21, 'b') ON CONFLICT (k) DO UPDATE SET v = excluded.v$$);
SELECT heard($$MERGE INTO t USING (VALUES (8), (22)) s (n) ON k = n
               WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (n, 'b')$$);
SELECT heard($$WITH added AS (INSERT INTO t VALUES (23, 'b') RETURNING k) UPDATE t SET v = 'b' FROM added WHERE t.k = 9$$);
SELECT heard($$WITH later AS (INSERT INTO t VALUES (24, 'b')) UPDATE t SET v = 'b' WHERE k = 10$$);
TRUNCATE said;
COPY t (k, v) FROM STDIN (FORMAT csv);
11,b
25,b
\.
SELECT string_agg(what, ' ' ORDER BY ctid) FROM said;
CREATE TABLE live (k int PRIMARY KEY, v text);
INSERT INTO live VALUES (1, 'a'), (2, 'a');
SELECT zipper_follow('live') AS history \gset
CALL listen(:'history');
TRUNCATE said;
UPDATE live SET v = 'b';
SELECT string_agg(what, ' ' ORDER BY ctid) FROM said;

-- A trigger's own write to a partition is the first to close a version.
DROP TABLE t;
CREATE TABLE t (k int, v text) PARTITION BY LIST (k);
CREATE TABLE t_all PARTITION OF t DEFAULT;
SELECT FROM zipper_track('t', 'k');
INSERT INTO t SELECT k, 'a', d(1) FROM generate_series(1, 3) k;
CALL listen('t');
CREATE FUNCTION touch_next() RETURNS trigger LANGUAGE plpgsql AS
  $$BEGIN UPDATE t_all SET v = 'c' WHERE k = 3 AND NEW.k = 1; RETURN NEW; END$$;
CREATE TRIGGER touch_next BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION touch_next();
SELECT heard($$UPDATE t SET v = 'b' WHERE k < 3$$);

-- A released savepoint does not keep its memory context, of 8 kB.
CREATE FUNCTION bytes_per_savepoint(relation regclass) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
  before numeric;
BEGIN
  FOR k IN 1..2200 LOOP
    IF k = 201 THEN before := (SELECT sum(total_bytes) FROM pg_backend_memory_contexts); END IF;
    BEGIN
      EXECUTE format('INSERT INTO %1$s VALUES ($1, ''a''); UPDATE %1$s SET v = ''b'' WHERE k = $1', relation) USING k + 100;
    EXCEPTION WHEN unique_violation THEN
    END;
  END LOOP;
  RETURN ((SELECT sum(total_bytes) FROM pg_backend_memory_contexts) - before) / 2000;
END $$;
CALL fresh();
SELECT bytes_per_savepoint('t') < 1000;
CALL fresh(arguments => 'journal => true');
SELECT bytes_per_savepoint('t') < 1000;
CREATE TABLE watched (k int PRIMARY KEY, v text);
SELECT FROM zipper_follow('watched');
SELECT bytes_per_savepoint('watched') < 1000;

-- A load's counts leave out what a savepoint took back, also after those within it were released.
CALL fresh(arguments => 'journal => true');
BEGIN;
INSERT INTO t VALUES (1, 'a');
SAVEPOINT kept;
INSERT INTO t VALUES (2, 'a');
SAVEPOINT undone;
INSERT INTO t VALUES (3, 'a');
SAVEPOINT released;
INSERT INTO t VALUES (4, 'a');
RELEASE released;
SAVEPOINT released;
INSERT INTO t VALUES (5, 'a');
RELEASE released;
ROLLBACK TO undone;
RELEASE kept;
COMMIT;
SELECT versions_added FROM zipper_journal('t') WHERE versions_added > 0;

\i sql/include/loading_end.sql
