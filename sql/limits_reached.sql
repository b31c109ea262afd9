-- At a limit, work is done; past it, the error is the one that the manual gives, and nothing is lost.
\i sql/include/loading.sql

-- A key has at most 31 columns.
SELECT string_agg('k' || n, ', ') AS key, string_agg('k' || n || ' int DEFAULT 0', ', ') AS columns
FROM generate_series(1, 31) n \gset
CREATE TABLE wide (:columns, v text);
SELECT zipper_track('wide', :'key' || ', v');
SELECT zipper_track('wide', :'key');
INSERT INTO wide (v, start_date) VALUES ('a', d(1)), ('b', d(2));
SELECT v, start_date, end_date FROM wide ORDER BY start_date;

-- A trigger cannot close the version that its statement is changing.
CALL fresh();
INSERT INTO t VALUES (1, 'a', d(1));
CREATE FUNCTION close_key() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM t WHERE k = OLD.k;
  RETURN NEW;
END $$;
CREATE TRIGGER close_key BEFORE UPDATE ON t FOR EACH ROW WHEN (NEW.v = 'b') EXECUTE FUNCTION close_key();
UPDATE t SET v = 'b';
SELECT story();
\i sql/include/loading_end.sql
