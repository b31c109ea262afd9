-- One story, told to each kind of table. Much of it shows in no row, and late_loads.sql asks for that.
-- These files must run on each release.
CREATE TYPE letter AS ENUM ('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i');

-- "key" makes the key from a number n.
CREATE TABLE kinds (name text, key text DEFAULT 'n', options text DEFAULT '');
INSERT INTO kinds (name, options)
SELECT format('%s_%s_%s', grain, bounds_name, end_name),
       format(', grain => %L, bounds => %L, open_end => %L', grain, bounds, open_end)
FROM (VALUES ('date', '[]', 'inclusive'), ('date', '[)', 'half_open'), ('timestamp', '[)', 'half_open'),
             ('timestamptz', '[)', 'half_open')) periods (grain, bounds, bounds_name),
     (VALUES ('9999-12-31', 'far'), ('infinity', 'infinity'), ('null', 'null')) ends (open_end, end_name);
INSERT INTO kinds (name, key)
VALUES ('text_key', $$'"é", {\' || n$$), ('uuid_key', 'md5(n::text)::uuid'), ('numeric_key', 'n * 1.50'),
       ('enum_key', 'chr(96 + n)::letter'), ('time_key', $$timestamptz '2000-01-01' + n * interval '1.5 s'$$),
       ('bytea_key', 'int4send(n)'), ('retyped', 'n'), ('hashed', 'n'), ('by_end', 'n'), ('not_logged', 'n'),
       ('with_primary_key', 'n');

CREATE TABLE hashed (k int, v text, start_date date, end_date date) PARTITION BY HASH (k);
CREATE TABLE hashed_0 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE by_end (k int, v text, start_date date, end_date date) PARTITION BY RANGE (end_date);
CREATE TABLE by_end_closed PARTITION OF by_end FOR VALUES FROM (MINVALUE) TO ('9000-01-01');
CREATE TABLE by_end_open PARTITION OF by_end DEFAULT;
CREATE UNLOGGED TABLE not_logged (k int, v text);
CREATE TABLE with_primary_key (k int PRIMARY KEY, v text);

CREATE PROCEDURE load(name text, numbers int[], v text, at date, mode text DEFAULT 'changes') LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TABLE staged AS SELECT k, %L::text AS v, %L::boolean AS gone FROM %s_keys WHERE n = ANY (%L)',
                 v, v IS NULL, name, numbers);
  PERFORM zipper_merge(name::regclass, 'staged'::text::regclass, at, mode, deleted_column => 'gone');
  DROP TABLE staged;
END $$;

CREATE PROCEDURE tell_story(kind kinds) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TABLE %s_keys AS SELECT n, %s AS k FROM generate_series(1, 9) n', kind.name, kind.key);
  IF to_regclass(kind.name) IS NULL THEN
    EXECUTE format('CREATE TABLE %1$s AS SELECT k, text ''a'' AS v FROM %1$s_keys WITH NO DATA', kind.name);
  END IF;
  EXECUTE format('SELECT zipper_track(%L, ''k''%s)', kind.name, kind.options);
  CALL load(kind.name, '{1}', 'pruned', '2020-01-01');
  CALL load(kind.name, '{1, 2, 3, 4, 5, 6}', 'a', '2020-06-01', 'snapshot');
  PERFORM zipper_prune(kind.name::regclass, '2020-06-01');
  CALL load(kind.name, '{9}', NULL, '2020-06-04');
  CALL load(kind.name, '{1}', 'a', '2020-06-05');
  EXECUTE format('INSERT INTO %1$s (k, v, start_date) SELECT k, ''a'', ''2020-06-06'' FROM %1$s_keys WHERE n = 2', kind.name);
  CALL load(kind.name, '{1, 2, 3, 5, 6}', 'a', '2020-06-08', 'snapshot');
  CALL load(kind.name, '{1, 2}', 'mistake', '2020-06-20');
  PERFORM zipper_rollback(kind.name::regclass, '2020-06-19');
END $$;

SELECT format('CALL tell_story(%L)', kinds) FROM kinds \gexec
ALTER TABLE retyped ALTER k TYPE bigint;

-- More sightings than one of the release's records holds, of a compound key, with several times in one load.
CREATE TABLE crowd (shop text, item int, v text);
SELECT zipper_track('crowd', 'shop, item');
CREATE VIEW crowd_feed AS
SELECT 'shop ' || n % 7 AS shop, n AS item, 'a' AS v, date '2020-06-05' + n % 3 AS day FROM generate_series(1, 9000) n;
SELECT zipper_merge('crowd', 'crowd_feed', '2020-06-01', extra_columns => 'skip');
SELECT zipper_merge('crowd', 'crowd_feed', date_column => 'day');

-- Adopted with a version that is yet to start, and with an overlap whose loser goes to <table>_rejected.
CREATE TABLE planned (k, v, start_date, end_date) AS
VALUES (1, 'now', date '2020-06-01', date '2998-12-31'), (1, 'next', '2999-01-01', '9999-12-31'),
       (2, 'one', '2020-06-01', '9999-12-31'), (2, 'other', '2020-06-01', '9999-12-31');
SELECT zipper_track('planned', 'k', repair => true);

CREATE TABLE visitor (site text, id int, name text, hits int, PRIMARY KEY (site, id)) PARTITION BY LIST (site);
CREATE TABLE visitor_all PARTITION OF visitor DEFAULT;
INSERT INTO visitor VALUES ('shop', 1, 'Ann', 0), ('shop', 2, 'Bob', 0);
SELECT zipper_follow('visitor', ignore => 'hits');
