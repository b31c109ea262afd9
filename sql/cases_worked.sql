\i sql/include/loading.sql
-- The daily zipper.
CREATE TABLE userinfo (userid text, mobile text, regdate date, dt date);
INSERT INTO userinfo VALUES
  ('001', '13551111111', '2020-03-01', '2020-06-20'), ('002', '13561111111', '2020-04-01', '2020-06-20'),
  ('003', '13571111111', '2020-05-01', '2020-06-20'), ('004', '13581111111', '2020-06-01', '2020-06-20'),
  ('002', '13562222222', '2020-04-01', '2020-06-21'), ('004', '13582222222', '2020-06-01', '2020-06-21'),
  ('005', '13552222222', '2020-06-21', '2020-06-21');
CREATE TABLE userhis (userid text, mobile text, regdate date);
SELECT zipper_track('userhis', 'userid');
SELECT counts(m) FROM zipper_merge('userhis', 'userinfo', '2020-06-20', date_column => 'dt') m;
SELECT counts(m) FROM zipper_merge('userhis', 'userinfo', '2020-06-21', date_column => 'dt') m;
SELECT * FROM userhis ORDER BY start_date, userid;
SELECT userid, mobile FROM userhis u WHERE zipper_asof(u, '2020-06-20') ORDER BY 1;

-- A day that is run twice changes nothing, and an empty day is refused.
SELECT counts(m) FROM zipper_merge('userhis', 'userinfo', '2020-06-21', date_column => 'dt') m;
SELECT counts(m) FROM zipper_merge('userhis', 'userinfo', '2020-06-20', date_column => 'dt') m;
SELECT refusal($$SELECT zipper_merge('userhis', 'userinfo', '2020-06-22', date_column => 'dt')$$);

SELECT action, data FROM zipper_rollback_preview('userhis', '2020-06-20') ORDER BY 1, data->>'userid';
SELECT * FROM zipper_rollback('userhis', '2020-06-20');
SELECT * FROM userhis ORDER BY start_date, userid;
INSERT INTO userhis VALUES ('001', '13559999999', '2020-03-01') RETURNING mobile, day_name(start_date), end_date;
SELECT mobile, day_name(end_date) FROM userhis WHERE userid = '001' AND start_date = '2020-06-20';

-- The change log, by one merge and as a view.
CREATE TABLE log (id int, name text, employer text, city text, effective date);
INSERT INTO log VALUES
  (1, 'Victor', 'CyberTron', 'Chicago', '2014-02-18'), (2, 'Natalie', 'CyberTron', 'NewYork', '2014-01-01'),
  (3, 'Nathan', 'CyberTron', 'NewYork', '2014-01-01'), (4, 'Sam', 'Acme', 'Boston', '2011-01-01'),
  (4, 'Sam', 'Acme', 'Atlanta', '2014-06-01'), (1, 'Victor', 'Acme', 'Chicago', '2014-06-09'),
  (2, 'Natalie', 'Acme', 'NewYork', '2014-06-01'), (3, 'Nathan', 'Acme', 'NewYork', '2014-06-01'),
  (6, 'Hammond', 'Acme', 'NewYork', '2014-07-01');
CREATE TABLE people (id int, name text, employer text, city text);
SELECT zipper_track('people', 'id', bounds => '[)', open_end => 'null');
SELECT counts(m) FROM zipper_merge('people', 'log', date_column => 'effective') m;
SELECT * FROM people ORDER BY id, start_date;
SELECT zipper_log_view('people_on_read', 'log', 'id', 'effective');
SELECT id, name, employer, city, start_date, end_date FROM people_on_read ORDER BY id, start_date;
\i sql/include/loading_end.sql
