-- The records that release 0.2.0 added: ranks, rejected rows, adoptions, and a journal with each kind of entry.
CREATE TYPE stage AS ENUM ('draft', 'final');
CREATE TYPE place AS (city text, zip int);

-- Ranks of two columns, with a NULL, a loser, and a deletion that only its rank remembers.
CREATE TABLE ranked (k text, v text, stage stage, lsn int);
SELECT zipper_track('ranked', 'k', sequence => 'stage, lsn', journal => true);
INSERT INTO ranked VALUES ('a', 'first', 'draft', 5, '2020-06-01'), ('b', 'first', 'final', 5, '2020-06-01');
CREATE TABLE ranked_feed (k, v, stage, lsn, gone) AS
VALUES ('a', 'first', 'draft'::stage, 8, false), ('b', NULL, 'final', 9, true), ('c', 'first', 'draft', 1, false);
SELECT zipper_merge('ranked', 'ranked_feed', '2020-06-05', deleted_column => 'gone');
INSERT INTO ranked VALUES ('c', 'second', 'final', 2, '2020-06-05');

CREATE TABLE picky (k int, amount int);
SELECT zipper_track('picky', 'k', journal => true);
INSERT INTO picky VALUES (1, 1, '2020-06-01'), (2, 2, '2020-06-01');
CREATE TABLE picky_feed (k, amount) AS VALUES ('1', '1'), ('2', 'two'), ('three', '3'), ('4', 'four');
SELECT zipper_merge('picky', 'picky_feed', '2020-06-05', 'snapshot', max_rejected => 3);
SELECT zipper_merge('picky', 'picky_feed', '2020-06-09', max_rejected => 3);

CREATE TABLE adopted (k, v, start_date, end_date) AS
VALUES (1, 'a', date '2020-06-01', date '9999-12-31'), (2, 'a', '2020-06-20', '9999-12-31');
SELECT zipper_track('adopted', 'k');

-- Its columns come, go and change their type between the loads.
CREATE TABLE busy (id serial, shop text, item int, dropped int, price numeric, tags text[], place place, ratio float8,
                   start_date date, end_date date, live boolean);
SELECT zipper_track('busy', 'shop, item', current_column => 'live');
INSERT INTO busy (shop, item, price, start_date) VALUES ('old', 1, 1.0, '2020-05-01');
SELECT zipper_track('busy', journal => true);
CREATE TABLE busy_feed AS
SELECT shop, item, 0 AS dropped, item * 1.50 AS price, '{NULL,"a b"}'::text[] AS tags, ('Åre, "x"', item)::place AS place,
       item / 3::float8 AS ratio
FROM unnest('{north, south}'::text[]) shop, generate_series(1, 4) item;
SELECT zipper_merge('busy', 'busy_feed', '2020-06-01', 'snapshot');
SELECT zipper_merge('busy', 'busy_feed', '2020-06-05');
UPDATE busy_feed SET price = price + 1 WHERE item = 1;
DELETE FROM busy_feed WHERE shop = 'south' OR item = 4;
SET zipper.actor = 'Ann';
SET zipper.note = 'one shop';
SELECT zipper_merge('busy', 'busy_feed', '2020-06-03', 'snapshot', scope => 'shop');
RESET ALL;
ALTER TABLE busy ALTER item TYPE bigint;
SELECT zipper_correct('busy', '{"shop": "south", "item": 1}', '{"price": 7, "ratio": null}', '2020-06-02', '2020-06-03');
SELECT zipper_correct('busy', '{"shop": "south", "item": 2}', NULL, '2020-06-02', '2020-06-03');
ALTER TABLE busy DROP dropped, ADD unit text DEFAULT 'kg';
INSERT INTO busy (shop, item, price, start_date) VALUES ('north', 2, 9, '2020-06-07'), ('east', 1, 9, '2020-06-08');
SELECT zipper_retract('busy', '2020-06-07', key => '{"shop": "north", "item": 2}');
SELECT zipper_erase('busy', '{"shop": "south", "item": 4}');
CREATE TABLE busy_periods (shop, item, price, since, until) AS VALUES ('west', 1, 4, date '2020-06-02', date '2020-06-04');
SELECT zipper_merge('busy', 'busy_periods', date_column => 'since', end_column => 'until', missing_columns => 'null');
SELECT zipper_rollback('busy', '2020-06-04');
SELECT zipper_undo('busy', max(load_id)) FROM zipper_journal('busy');
SELECT zipper_retract('busy', '2020-06-05');

-- A list of all keys, and a load that takes several rows of the journal.
CREATE TABLE listed (k int, v text);
SELECT zipper_track('listed', 'k', journal => true);
CREATE TABLE listed_feed AS SELECT k, repeat(md5(k::text), 10) AS v, date '2020-06-01' AS day FROM generate_series(1, 1500) k;
SELECT zipper_merge('listed', 'listed_feed', date_column => 'day');
DELETE FROM listed_feed WHERE k = 1;
SELECT zipper_merge('listed', 'listed_feed', date_column => 'day', missing_at => '2020-06-10');

CREATE TABLE journaled AS SELECT unnest('{ranked, picky, busy, listed}'::regclass[]) AS relation;

CREATE FUNCTION digest_of(query text, OUT digest text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format($q$SELECT CASE WHEN count(*) > 50 THEN md5(string_agg(r::text, ' ' ORDER BY r::text))
                                ELSE string_agg(r::text, ' ' ORDER BY r::text) END FROM (%s) r$q$, query) INTO digest;
END $$;

-- What the table would hold after an undo, less the surrogate ids that the undo draws. NULL if it is refused.
CREATE FUNCTION after_undo(relation regclass, load bigint, OUT versions text) LANGUAGE plpgsql AS $$
BEGIN
  PERFORM zipper_undo(relation, load);
  versions := concat(digest_of(format($q$SELECT to_jsonb(t) - 'id' FROM %s t$q$, relation)), (zipper_status(relation)).missing_days);
  RAISE division_by_zero;
EXCEPTION WHEN division_by_zero OR object_not_in_prerequisite_state THEN
END $$;

CREATE TABLE undoable AS
SELECT relation, load_id FROM journaled, zipper_journal(relation) WHERE after_undo(relation, load_id) IS NOT NULL;
