-- zipper_asof and zipper_between: which rows and times they take.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all

SELECT create_users('users');
SELECT * FROM users u WHERE zipper_asof(u, '2020-06-22') ORDER BY id;
SELECT * FROM users u WHERE zipper_between(u, '2020-06-22', '2020-06-23') ORDER BY id, start_date;

-- A fact late on a version's last day joins that version, once.
CREATE TABLE orders (id text, ordered_at timestamptz);
INSERT INTO orders VALUES ('002', '2020-06-22 23:59:59'), ('002', '2020-06-23'), ('003', '2020-06-22'), ('001', NULL);
SELECT o.*, u.mobile FROM orders o LEFT JOIN users u ON u.id = o.id AND zipper_asof(u, o.ordered_at) ORDER BY 1, 2;

-- A timestamp's day is the one on the caller's connection.
SET TimeZone = 'Asia/Tokyo';
SELECT mobile FROM users u WHERE id = '002' AND zipper_asof(u, '2020-06-22 20:00+00');
SET TimeZone = 'UTC';

-- A missing row or time gives NULL, so NOT does not turn it into true.
SELECT count(zipper_asof(u, o.ordered_at)) AS without_time FROM orders o, users u WHERE o.ordered_at IS NULL;
SELECT count(zipper_asof(u, now())) AS without_row FROM orders o LEFT JOIN users u ON u.id = o.id || '?';

-- The row may come from an outer query, a subquery's column, a function or a variable.
SELECT id FROM users u WHERE (SELECT bool_or(zipper_asof(u, ordered_at)) FROM orders o WHERE o.id = u.id) ORDER BY 1;
SELECT count(*) FROM (SELECT u FROM users u OFFSET 0) s WHERE zipper_asof(s.u, '2020-06-23');
CREATE FUNCTION all_users() RETURNS SETOF users LANGUAGE plpgsql AS 'BEGIN RETURN QUERY TABLE users; END';
SELECT count(*) FROM all_users() u WHERE zipper_asof(u, '2020-06-23');
CREATE FUNCTION in_force(version record, at date) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RETURN zipper_asof(version, at);
END $$;
SELECT count(*) FROM users u WHERE in_force(u, '2020-06-23');
SELECT count(*) FROM (TABLE users) s WHERE zipper_asof(at => date '2020-06-23', version => s::users);

-- The time may come from a subquery, an aggregate or a set-returning function.
SELECT count(*) FROM users u WHERE zipper_asof(u, (SELECT max(start_date) FROM users x WHERE x.id = u.id));
SELECT u.mobile FROM users u JOIN orders o USING (id) GROUP BY u, u.mobile HAVING zipper_asof(u, min(ordered_at));
SELECT zipper_asof(u, generate_series(timestamptz '2020-06-22', '2020-06-23', '1 day')) FROM users u WHERE id = '004';

-- A volatile argument is evaluated once for each row.
CREATE SEQUENCE calls;
SELECT count(*) FROM users u WHERE zipper_asof(u, date '2020-06-23' + 0 * nextval('calls')::int);
SELECT currval('calls') = (SELECT count(*) FROM users) AS once_per_row;

-- A time is rounded to the period columns' precision, as it is when written.
CREATE TABLE coarse (k int, v text, start_date timestamptz(0), end_date timestamptz(0));
INSERT INTO coarse VALUES (1, 'a', '2020-06-20 10:00:00', '2020-06-20 10:00:01'), (1, 'b', '2020-06-20 10:00:01', NULL);
SELECT zipper_track('coarse', 'k');
SELECT at, v FROM unnest('{2020-06-20 10:00:00.4, 2020-06-20 10:00:00.6}'::timestamptz[]) at
JOIN coarse c ON zipper_asof(c, at) ORDER BY 1;

-- A partition's row counts, whatever the order of its columns.
CREATE TABLE parted (k int, v text, start_date date, end_date date) PARTITION BY HASH (k);
CREATE TABLE part (end_date date, v text, start_date date, k int);
ALTER TABLE parted ATTACH PARTITION part FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO parted VALUES (1, 'a', '2020-06-20', '2020-06-21'), (1, 'b', '2020-06-22', '9999-12-31');
SELECT zipper_track('parted', 'k');
SELECT v, zipper_asof(p, '2020-06-21'), in_force(p, '2020-06-21'),
       zipper_asof(p, date '2020-06-21' + 0 * random()::int) AS at_run_time
FROM part p ORDER BY v;

-- With only a time it gives the rows of every table, a partition's once.
SELECT * FROM zipper_asof('2020-06-23') WHERE relation IN ('users', 'coarse', 'parted', 'part')
ORDER BY relation::text, data::text COLLATE "C";

-- A prepared statement follows a change of the table's settings.
PREPARE in_force_on_21st AS SELECT count(*) FROM all_users() u WHERE zipper_asof(u, '2020-06-21') AND id = '003';
EXECUTE in_force_on_21st;
SELECT zipper_untrack('users');
SELECT outcome('EXECUTE in_force_on_21st');
SELECT zipper_track('users', 'id');

-- Anything but a row of a tracked table is refused.
CREATE VIEW some_users AS TABLE users;
SELECT zipper_asof(o, now()) FROM orders o;
SELECT zipper_asof(v, now()) FROM some_users v;
SELECT outcome(statement) FROM unnest(ARRAY[
  'SELECT zipper_between(o, now(), now()) FROM orders o',
  'SELECT zipper_asof(s, now()) FROM (TABLE users) s',
  'SELECT zipper_asof(ROW(1, 2), now())',
  'SELECT zipper_internal.in_force(u, 1) FROM users u',
  'SELECT zipper_asof(NULL::date)']) statement;

DROP SCHEMA reading CASCADE;
