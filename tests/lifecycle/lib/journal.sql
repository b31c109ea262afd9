-- A table whose journal has a little of everything, and a report on it.
CREATE TABLE journaled (k text, gone int, price numeric, tags text[]);
SELECT zipper_track('journaled', 'k', journal => false);
INSERT INTO journaled VALUES ('old', 0, 1.0, '{}', '2020-01-01');
SELECT zipper_track('journaled', journal => true);
CREATE TABLE journal_source (k, gone, price, tags) AS VALUES ('old', 0, 1.0, '{}'::text[]), ('né', 0, 2.50, '{NULL,"a b"}');
SELECT zipper_merge('journaled', 'journal_source', '2020-01-02', 'snapshot');
UPDATE journal_source SET price = price * 100;
SELECT zipper_merge('journaled', 'journal_source', '2020-01-02', 'snapshot');
ALTER TABLE journaled DROP gone, ADD unit text DEFAULT 'kg';
INSERT INTO journaled (k, price, start_date) VALUES ('old', 3, '2020-01-05'), ('new', 4, '2020-01-06');
SELECT zipper_rollback('journaled', '2020-01-05');

CREATE VIEW journal_report AS
SELECT j::text FROM zipper_journal('journaled') j
UNION ALL (SELECT f::text FROM zipper_feed('journaled') f ORDER BY 1)
UNION ALL (SELECT concat(load_id, v) FROM zipper_journal('journaled') j, zipper_known(NULL::journaled, j.committed_at) v ORDER BY 1);

-- Undoes the second merge and the rollback, and gives the history and what a reader who was up to date is told.
CREATE PROCEDURE go_on_with_journal(INOUT result text DEFAULT NULL) LANGUAGE plpgsql AS $$
DECLARE
  ids bigint[] := ARRAY(SELECT load_id FROM zipper_journal('journaled'));
  last bigint := (SELECT max(seq) FROM zipper_feed('journaled'));
BEGIN
  PERFORM zipper_undo('journaled', ids[2]), zipper_undo('journaled', ids[4]);
  COMMIT;
  result := concat((SELECT string_agg(concat_ws(' ', k, price, tags, unit, start_date), '; ' ORDER BY k COLLATE "C", start_date) FROM journaled),
                   ' | ', (SELECT count(*) FROM zipper_feed('journaled', last)), ' changes');
END $$;
