-- Periods, overlaps, counts and uncovered: their results, plans, rights and errors.
\getenv source PG_ABS_SRCDIR
\set ECHO none
\i :source/sql/include/reading.sql
\set ECHO all
SELECT create_users('users');
CREATE TABLE cities (name varchar(10), mayor text, start_date timestamptz(0), end_date timestamptz(0));
INSERT INTO cities VALUES ('Oslo', 'a', '2020-06-19', '2020-06-21 08:00'), ('Oslo', 'b', '2020-06-21 08:00', '2020-06-21 20:00'),
  ('Oslo', 'c', '2020-06-23', NULL), ('Bern', 'd', '-infinity', '2020-06-21'), ('Lima', 'e', '2020-06-20', NULL);
SELECT zipper_track('cities', 'name', open_end => 'null');

-- A timestamp's days are those at whose midnight it is in force, in the connection's time zone.
SELECT mayor, zipper_days(c), zipper_period(c) FROM cities c ORDER BY 1;
SET TimeZone = 'Asia/Tokyo';
SELECT mayor, zipper_days(c) FROM cities c ORDER BY 1;
SELECT zipper_days(u), zipper_period(u) FROM users u WHERE id = '003' ORDER BY 1;
SET TimeZone = 'UTC';
SELECT zipper_days(NULL::users), zipper_period(ROW(NULL, NULL, NULL, NULL, NULL)::users),
       zipper_overlaps(NULL::users, NULL::cities);

-- Overlaps become the comparisons that a person would write.
SELECT in_plan('SELECT FROM users a, users b WHERE zipper_overlaps(a, b)', 'Join Filter');
SELECT id, mayor, zipper_period(u) * zipper_period(c) AS during
FROM users u LEFT JOIN cities c ON c.name = u.city AND zipper_overlaps(u, c) WHERE id <> '002' ORDER BY 1, 2;
-- No start is rounded to the other table's precision, and an open version outlasts its open end.
CREATE TABLE fine (k int, start_date timestamptz, end_date timestamptz);
INSERT INTO fine VALUES (1, '2020-06-21 19:59:59.9', '2020-06-22'), (2, '2020-06-21 20:00', '2999-12-31');
SELECT zipper_track('fine', 'k', open_end => '2999-12-31');
SELECT k FROM fine f, cities c WHERE mayor = 'b' AND zipper_overlaps(f, c);
SELECT zipper_overlaps(ROW(1, '2020-01-01', '2999-12-31')::fine, ROW('x', 'y', '3500-01-01', NULL)::cities);

-- The first row counts from one step before from_date. Every change counts, and not only the net one.
SELECT * FROM zipper_counts('users', '2020-06-20', '2020-06-24');
SELECT * FROM zipper_counts('cities', '2020-06-20', '2020-06-25', '2 days');
SELECT at, in_force FROM zipper_counts('users', '2020-05-31', '2020-08-01', '1 month');
SELECT * FROM zipper_counts('fine', '3500-01-01', '3500-01-01');
-- A change is counted once where the clocks go back, while in_force follows zipper_asof.
SET TimeZone = 'America/New_York';
CREATE TABLE wall (k int, start_date timestamp, end_date timestamp);
INSERT INTO wall VALUES (1, '2020-11-01 01:15', '9999-12-31');
SELECT zipper_track('wall', 'k');
SELECT * FROM zipper_counts('wall', '2020-11-01 01:00-04', '2020-11-01 01:30-05', '30 minutes');
SET TimeZone = 'UTC';

-- Keys match by their type's equality, and values by what is stored, compressed or not. Ignored columns are no change.
CREATE TABLE odd (gone int, a numeric, b text, v text, seen int, start_date date, end_date date);
INSERT INTO odd VALUES (0, 1.0, 'x', repeat('v', 9000), 1, '2020-01-01', '2020-01-01'),
  (0, 1.0, 'y', 'v', 1, '2020-01-01', '2020-01-01'), (0, 1.00, 'y', 'w', 1, '2020-01-02', '9999-12-31');
ALTER TABLE odd DROP gone, ALTER v SET STORAGE external;
INSERT INTO odd VALUES (1, 'x', repeat('v', 9000), 2, '2020-01-02', '2020-01-02'), (1, 'x', NULL, 2, '2020-01-03', '2020-01-03');
SELECT zipper_track('odd', 'a, b', ignore => 'seen');
SELECT * FROM zipper_counts('odd', '2020-01-01', '2020-01-04');
-- A damaged version that is in force at no time counts as nothing.
SET session_replication_role = replica;
INSERT INTO odd VALUES (2, 'z', 'v', 1, '2020-01-03', '2020-01-02');
RESET session_replication_role;
SELECT * FROM zipper_counts('odd', '2020-01-02', '2020-01-03');
-- The answer is the same without equal neighbours, for a key that cannot be hashed, and when it spills to disk.
CREATE TABLE many AS SELECT 'key ' || k AS k, n AS v, date '2020-01-01' + n AS start_date, date '2020-01-01' + n AS end_date
FROM generate_series(1, 6000) k, generate_series(0, 4) n WHERE (k + n) % 7 > 0;
CREATE TABLE bits AS SELECT substr(k, 5)::int::bit(16) AS k, v, start_date, end_date FROM many;
SELECT zipper_track('many', 'k'), zipper_track('bits', 'k');
ANALYZE many, bits;
CREATE TABLE counted AS SELECT * FROM zipper_counts('many', '2020-01-01', '2020-01-06');
TABLE counted;
SET maintenance_work_mem = '1MB';
SELECT differences('TABLE counted', format($$SELECT * FROM zipper_counts(%L, '2020-01-01', '2020-01-06')$$, name))
FROM unnest('{many,bits}'::text[]) name;
RESET maintenance_work_mem;

-- Uncovered gives the child's key, and skips a NULL as a foreign key does.
SELECT * FROM zipper_uncovered('users', 'city', 'cities');
-- A table may be its own parent. Types and collations need only be comparable.
CREATE TABLE staff (org text COLLATE "C", id bigint, "Boss Org" varchar COLLATE "POSIX", boss smallint, hired date);
SELECT zipper_track('staff', 'org, id');
INSERT INTO staff (org, id, "Boss Org", boss, start_date) VALUES ('x', 1, 'x', NULL, '2020-02-01'), ('x', 2, 'x', 1, '2020-01-01');
SELECT * FROM zipper_uncovered('staff', '"Boss Org", boss', 'staff');

-- A partition may have its columns in another order, and a followed table's history is a tracked table.
CREATE TABLE parts (k int, v text, start_date date, end_date date) PARTITION BY LIST (k);
CREATE TABLE part (end_date date, v text, start_date date, k int);
ALTER TABLE parts ATTACH PARTITION part DEFAULT;
SELECT zipper_track('parts', 'k');
INSERT INTO parts VALUES (1, 'Lima', '2020-06-19'), (1, 'Bern', '2020-06-22');
SELECT v, zipper_days(p), count(*) FILTER (WHERE zipper_overlaps(p, u)) FROM part p, users u GROUP BY 1, 2 ORDER BY 2;
SELECT * FROM zipper_counts('parts', '2020-06-20', '2020-06-22', '2 days');
SELECT * FROM zipper_uncovered('parts', 'v', 'cities');
CREATE TABLE live (id int PRIMARY KEY, city text);
INSERT INTO live VALUES (1, 'Lima'), (2, 'Kiel');
SELECT zipper_follow('live');
UPDATE live SET city = 'Oslo' WHERE id = 1;
SELECT in_force, inserted, updated FROM zipper_counts('live_history', now(), now());
SELECT key, upper_inf(during) FROM zipper_uncovered('live_history', 'city', 'cities');

-- A view keeps the calls, and not what the planner makes of them.
CREATE VIEW together AS SELECT id, zipper_days(u) * zipper_days(c) AS days FROM users u JOIN cities c ON zipper_overlaps(u, c);
SELECT pg_get_viewdef('together') ~ 'zipper_overlaps\(u\.\*, c\.\*\)';

-- All have the caller's rights and see the caller's rows.
CREATE ROLE regress_periods_reader;
SET ROLE regress_periods_reader;
SELECT outcome($$SELECT zipper_counts('users', '2020-06-20', '2020-06-24')$$);
RESET ROLE;
GRANT SELECT ON users TO regress_periods_reader;
ALTER TABLE users ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON users USING (id = '002' AND mobile = '222' OR id = '003');
SET ROLE regress_periods_reader;
SELECT * FROM zipper_counts('users', '2020-06-20', '2020-06-24');
SELECT outcome($$SELECT zipper_uncovered('users', 'city', 'cities')$$);
RESET ROLE;
GRANT SELECT ON cities TO regress_periods_reader;
SET ROLE regress_periods_reader;
SELECT * FROM zipper_uncovered('users', 'city', 'cities');
RESET ROLE;

SELECT outcome('SELECT ' || call) FROM unnest(ARRAY[
  $$zipper_counts('users', '2020-06-21', '2020-06-20')$$,
  $$zipper_counts('users', '2020-06-20', 'infinity')$$,
  $$zipper_counts('users', '2020-06-20', '2020-06-21', '0')$$,
  $$zipper_counts('users', '2020-06-20', '2020-06-21', '-1 day')$$,
  $$zipper_counts('users', '2020-01-01', '2020-06-21', '1 month -30 days')$$,
  $$zipper_counts('users', '2020-06-20', '2020-06-21', NULL)$$,
  $$zipper_counts('users', '2020-06-20', '2020-06-21', '1 microsecond')$$,
  $$zipper_counts('pg_class', '2020-06-20', '2020-06-21')$$,
  $$zipper_uncovered('users', 'city, id', 'cities')$$,
  $$zipper_uncovered('users', '', 'cities')$$,
  $$zipper_uncovered('users', 'town', 'cities')$$,
  $$zipper_uncovered('users', 'city) OR (true', 'cities')$$,
  $$zipper_uncovered('staff', 'hired', 'cities')$$,
  $$zipper_uncovered('users', 'city', 'pg_class')$$,
  $$zipper_days(l) FROM live l$$,
  $$zipper_period(ROW(1, 2))$$,
  $$zipper_overlaps(u, l) FROM users u, live l$$,
  $$zipper_overlaps(u, ROW(1, 2)) FROM users u$$]) call;

DROP SCHEMA reading CASCADE;
DROP ROLE regress_periods_reader;
