-- A journal that arrives by a restore or a subscription ends up with one start, whatever the order of its records.
CREATE TABLE sent (k int PRIMARY KEY, v int);
SELECT FROM zipper_track('sent');
INSERT INTO sent VALUES (1, 1, '2024-03-01');
CREATE TABLE commits AS
SELECT filing, batch, filing[4] = min(filing[4]) OVER () AS is_start
FROM zipper_internal.dump_records('sent') WHERE filing[1] = ascii('C');
-- A restored definition gives a table such a start, which has no id.
INSERT INTO commits SELECT filing[:2] || '{0, 1}' || filing[5:], batch, NULL FROM commits WHERE is_start;

CREATE TABLE received (k int PRIMARY KEY, v int);
CREATE VIEW received_commits AS
SELECT is_start FROM zipper_internal.dump_records('received') LEFT JOIN commits USING (filing)
WHERE filing[1] = ascii('C') ORDER BY filing[4];

-- Two starts in one command.
BEGIN;
SELECT FROM zipper_track('received');
INSERT INTO zipper_internal.records (of_table, filing, batch) SELECT 'received', filing, batch FROM commits ORDER BY filing[3];
TABLE received_commits;
ROLLBACK;

-- The load comes before its start.
BEGIN;
SELECT FROM zipper_track('received');
INSERT INTO zipper_internal.records (of_table, filing, batch) SELECT 'received', filing, batch FROM commits ORDER BY is_start NULLS FIRST;
TABLE received_commits;
ROLLBACK;

DROP VIEW received_commits;
DROP TABLE sent, received, commits;
