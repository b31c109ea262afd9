#!/usr/bin/env bash
# Audit, sequence, horizon and serial columns, corrections and counts work on a distributed table as on one server.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_citus -c client_min_messages=error
sql "CREATE TABLE s AS SELECT k, 'a' v FROM generate_series(1, 12) k; CREATE ROLE clerk LOGIN"

# Each version is signed by the caller, however Citus gets the write to its shard.
create_distributed a 'k int, v text' k 'audit => true'
sql 'GRANT ALL ON a, a_one, s TO clerk'
ann="SET zipper.actor = 'Ann'; SET zipper.note = 'it''s mine';"
alike a "$ann $counts('@', 's', '2020-01-01')"
alike a "$ann INSERT INTO @ (k, v, start_date) VALUES (1, 'b', '2020-01-02')"
alike a "$ann PREPARE one (int) AS UPDATE @ SET v = 'c' WHERE k = \$1; $(printf 'EXECUTE one (%s);' 2 3 4 5 6 7 8)"
alike a "$ann COPY @ (k, v, start_date) FROM STDIN;"$'\n9\tb\t2020-01-03\n10\tb\t2020-01-03\n\\.'
alike a "$ann INSERT INTO @ (k, v, start_date) SELECT k, 'd', '2020-01-04' FROM s WHERE k > 8"
alike a "$ann WITH gone AS (DELETE FROM @ WHERE k = 11 RETURNING k) TABLE gone"
alike a "SET ROLE clerk; BEGIN; SET LOCAL zipper.actor = 'Bob'; SAVEPOINT s; DELETE FROM @ WHERE k = 1; RELEASE s;
  DELETE FROM @ WHERE k IN (9, 10); RESET zipper.actor; DELETE FROM @ WHERE k = 12; COMMIT; UPDATE @ SET v = 'e' WHERE k = 2"
expect "SELECT string_agg(DISTINCT concat_ws(':', closed_by, closed_note), ' ') FROM a WHERE closed_by <> ''" \
  "Ann:it's mine Bob clerk"
on s0 "$ann UPDATE a SET v = 'from a worker'"
sql "$ann UPDATE a_one SET v = 'from a worker'"
same_history a

# All three can be switched on later.
create_distributed t 'k int, v text, n int' k
alike t "INSERT INTO @ SELECT k, v, 5, '2020-01-01' FROM s;
  SELECT FROM zipper_track('@', audit => true, sequence => 'n', horizon => '1 year')"
alike t "INSERT INTO @ SELECT k, 'ranked', k, '2020-01-01' FROM s"
alike t "INSERT INTO @ SELECT k, 'planned', 20, current_date + 30 FROM s WHERE k % 2 = 0"
alike t "UPDATE @ SET v = 'today', n = 15 WHERE k < 7 \\g \\echo :ROW_COUNT"
alike t "SELECT FROM zipper_create_views('@'); SELECT * FROM @_current ORDER BY k; SELECT * FROM @_current WHERE k = 2"
alike t "SELECT versions, current, closed FROM zipper_status('@')"
refused "INSERT INTO t VALUES (1, 'far', 30, current_date + 800)" 22008
alike t "SELECT FROM zipper_track('@', horizon => '0', sequence => ''); DELETE FROM @ WHERE k = 8"

# Corrections, and counts.
create_distributed c 'k int, v text' k
alike c "$counts('@', 's', '2020-01-01'); INSERT INTO @ SELECT k, 'b', date '2020-01-02' + k FROM s"
for call in "correct('@', '{\"k\": 5}', '{\"v\": \"x\"}', '2020-01-03', '2020-01-09', dry_run => true)" \
  "correct('@', '{\"k\": 5}', '{\"v\": \"x\"}', '2020-01-03', '2020-01-09')" "correct('@', '{\"k\": 6}', NULL, '2020-01-04')"; do
  alike c "SET TimeZone = 'Pacific/Auckland'; SELECT load_id IS NULL, versions_changed FROM zipper_$call"
done
alike c "SELECT * FROM zipper_retract('@', '2020-01-09', key => '{\"k\": 7}')"
alike c "SELECT action, at, updated, deleted, undone FROM zipper_loads('@')"
alike c "SET TimeZone = 'Pacific/Auckland'; SELECT * FROM zipper_counts('@', '2019-12-30', '2020-01-20', '2 days')"

# No id is given twice, whichever node makes the version, and wherever the table goes.
for type in serial 'bigint GENERATED ALWAYS AS IDENTITY'; do
  sql "CREATE TABLE i (k int, v text, id $type); SELECT FROM zipper_track('i', 'k'); GRANT ALL ON i TO clerk;
    SELECT FROM zipper_merge('i', 's', '2020-01-01'); SELECT FROM zipper_distribute('i')"
  first=$(sql 'SELECT k, id FROM i ORDER BY k')
  sql "SELECT FROM zipper_merge('i', 's', '2020-01-09'); INSERT INTO i (k, v, start_date) SELECT k, 'late', '2020-01-05' FROM s;
    CREATE VIEW many AS SELECT generate_series(13, 500) k, 'a' v; SELECT FROM zipper_merge('i', 'many', '2020-01-09');
    ALTER TABLE i RENAME id TO number; SET ROLE clerk; UPDATE i SET v = 'new' WHERE k <= 12"
  # Citus does not give back a table with an identity column.
  [[ $type != serial ]] || sql "SELECT FROM undistribute_table('i'); SELECT FROM zipper_distribute('i')"
  sql "INSERT INTO i (k, v) VALUES (501, 'last'); SELECT FROM zipper_merge('i', 's', '2020-01-20');
    INSERT INTO i (k, v, start_date) SELECT k, 'later', '2020-01-15' FROM s"
  expect 'SELECT count(*), count(DISTINCT number) FROM i' '561|561'
  expect "SELECT k, number FROM i WHERE start_date = '2020-01-01' ORDER BY k" "$first"
  sql 'DROP TABLE i; DROP VIEW many'
done
