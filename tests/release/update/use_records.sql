-- Asks for each record that fill_records.sql has left.
SELECT relation, j.* FROM journaled, zipper_journal(relation) j;
SELECT relation, seq, digest_of(format('SELECT * FROM zipper_feed(%L, %s)', relation, seq))
FROM journaled, LATERAL (SELECT 0 AS seq UNION ALL SELECT seq FROM zipper_journal(relation)) positions;
SELECT relation, load_id, digest_of(format('SELECT * FROM zipper_known(NULL::%s, load_id => %s)', relation, load_id))
FROM journaled, zipper_journal(relation);
SELECT 'many loads can be undone', 1 / (count(*) > 10)::int FROM undoable;
SELECT relation, load_id, after_undo(relation, load_id) FROM undoable;

-- A reader that was up to date is told of the next load, and of nothing else.
SELECT max(seq) AS seq FROM zipper_feed('busy') \gset
INSERT INTO busy (shop, item, price, start_date) VALUES ('north', 3, 0, '2020-06-02');
SELECT change, old - 'id', new - 'id' FROM zipper_feed('busy', :seq);

INSERT INTO ranked VALUES ('a', 'loses', 'draft', 7, '2020-06-05'), ('b', 'loses', 'final', 8, '2020-06-05'),
                          ('c', 'wins', 'final', 3, '2020-06-05');
TABLE ranked;

INSERT INTO listed VALUES (2000, 'late', '2020-06-05');
SELECT * FROM listed WHERE k IN (1, 2000);

SELECT * FROM zipper_rejects('picky');
INSERT INTO picky VALUES (2, 0, '2020-06-03'), (4, 0, '2020-06-03'), (5, 0, '2020-06-03');
SELECT FROM zipper_erase('picky', '{"k": 4}'), zipper_rollback('picky', '2020-06-08');
TABLE picky;
SELECT 'left', * FROM zipper_rejects('picky');

-- Only the record of its adoption tells which snapshot this takes back.
SELECT FROM zipper_track('adopted', complete_until => '-infinity');
INSERT INTO adopted VALUES (1, 'late', '2020-06-10');
TABLE adopted;
