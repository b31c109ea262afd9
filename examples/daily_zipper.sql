-- userinfo receives each day's new and changed users. userhis will hold their history.
CREATE EXTENSION zipper;
CREATE TABLE userinfo (userid text, mobile text, regdate date, dt date);
INSERT INTO userinfo VALUES
  ('001', '13551111111', '2020-03-01', '2020-06-20'),
  ('002', '13561111111', '2020-04-01', '2020-06-20'),
  ('003', '13571111111', '2020-05-01', '2020-06-20'),
  ('004', '13581111111', '2020-06-01', '2020-06-20'),
  ('002', '13562222222', '2020-04-01', '2020-06-21'),
  ('004', '13582222222', '2020-06-01', '2020-06-21'),
  ('005', '13552222222', '2020-06-21', '2020-06-21');
CREATE TABLE userhis (userid text, mobile text, regdate date);
SELECT zipper_track('userhis', 'userid') \g /dev/null
\echo
-- Load the first day.
SELECT * FROM zipper_merge('userhis', 'userinfo', '2020-06-20', date_column => 'dt');
-- Load the second day: 002 and 004 have new numbers, and 005 is new.
SELECT * FROM zipper_merge('userhis', 'userinfo', '2020-06-21', date_column => 'dt');
SELECT * FROM userhis ORDER BY userid, start_date;
-- A plain INSERT closes the key's version and opens a new one. Without a start_date, that would be today.
INSERT INTO userhis (userid, mobile, regdate, start_date) VALUES ('001', '13559999999', '2020-03-01', '2020-06-25');
SELECT * FROM userhis WHERE userid = '001' ORDER BY start_date;
-- The table as it was on the first day.
SELECT * FROM userhis u WHERE zipper_asof(u, '2020-06-20') ORDER BY userid;
-- Forget everything after the first day.
SELECT * FROM zipper_rollback('userhis', '2020-06-20');
SELECT * FROM userhis ORDER BY userid, start_date;
