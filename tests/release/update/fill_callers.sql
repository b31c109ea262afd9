-- Objects of a user's own that depend on the extension's.
CREATE VIEW my_tables AS
SELECT relation, key, start_column, end_column, current_column, bounds, open_end, time_zone, follows, ignore, overwrite,
       max_deleted
FROM zipper_tables;
CREATE VIEW my_june AS SELECT k, v FROM text_key t WHERE zipper_asof(t, date '2020-06-03');
CREATE VIEW my_week AS SELECT k, v FROM hashed t WHERE zipper_between(t, date '2020-06-01', date '2020-06-07');
CREATE VIEW my_changes AS SELECT at, change, key FROM zipper_changes('by_end', '2020-06-01', '2020-12-31');
CREATE VIEW my_status AS SELECT * FROM zipper_status('by_end');
CREATE MATERIALIZED VIEW my_copy AS SELECT k, v FROM text_key t WHERE zipper_asof(t, date '2020-06-01');
SELECT zipper_create_views('timestamptz_half_open_null');

CREATE TABLE inbox (k, v, day) AS VALUES (1, 'b', date '2020-06-02'), (1, 'c', '2020-06-10');
SELECT zipper_log_view('my_log', 'inbox', 'k', 'day');
CREATE VIEW my_trial AS SELECT * FROM zipper_merge('hashed', 'inbox', dry_run => true, date_column => 'day');

CREATE TABLE inbox_copy (k int PRIMARY KEY, v text);
CREATE TABLE merges (load_id bigint, source_rows bigint, inserted bigint, updated bigint, deleted bigint, unchanged bigint);
CREATE FUNCTION my_load(target regclass) RETURNS void
BEGIN ATOMIC
  INSERT INTO merges
  SELECT * FROM zipper_merge(target, 'inbox', NULL, 'changes', 'day', NULL, NULL, NULL, false, false, 'refuse', false, false);
END;
CREATE FUNCTION my_track(target regclass) RETURNS void
BEGIN ATOMIC
  SELECT zipper_track(target, bounds => '[)', key => 'k');
END;
CREATE FUNCTION my_follow(source regclass) RETURNS regclass RETURN zipper_follow(source, ignore => 'v');
CREATE FUNCTION my_retract(target regclass) RETURNS bigint RETURN (SELECT * FROM zipper_retract(target, '2020-06-10'));

CREATE TABLE filled AS SELECT clock_timestamp() AS at;
