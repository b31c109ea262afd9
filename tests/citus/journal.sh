#!/usr/bin/env bash
# A distributed table has one journal, the same as on one server, and keeps it and its other records wherever it goes.
# shellcheck source=tests/citus/cluster.bash
source "$(dirname "$0")/cluster.bash"
start_citus -c client_min_messages=error

sql "CREATE TYPE shade AS ENUM ('red', 'green', 'blue', 'grey', 'pink');
  CREATE TABLE s AS SELECT c, k, 'a' v FROM unnest(enum_range(NULL::shade)) c, generate_series(1, 4) k;
  CREATE VIEW some_rows AS SELECT c, k, 'b' v FROM s WHERE k < 3 AND c <> 'red';
  CREATE VIEW dirty AS SELECT c, k::text, v FROM s UNION ALL VALUES ('red'::shade, 'none', 'x')"
journal="SELECT action, actor, note, versions_added, versions_changed, versions_removed, undone_by IS NULL FROM zipper_journal('@')"
# load NUMBER: the id of that load in the journal.
load() { echo "(SELECT load_id FROM zipper_journal('@') OFFSET $1 - 1 LIMIT 1)"; }
undo() { alike t "SELECT keys_changed FROM zipper_undo('@', $(load "$1"))"; }
same_journal() {
  alike t "$journal"
  alike t "SELECT n, h.* FROM zipper_journal('@') WITH ORDINALITY j (id, seq, action, at, r, a, note, x, y, z, u, n),
    zipper_known(NULL::@, load_id => id) h ORDER BY 1, 2, 3, start_date"
  alike t "SELECT n, count(*) FROM zipper_journal('@') WITH ORDINALITY j (id, seq, action, at, r, a, note, x, y, z, u, n),
    zipper_known(NULL::@, at) h GROUP BY 1 ORDER BY 1"
  alike t "SELECT action, at, source_rows, inserted, updated, deleted, undone FROM zipper_loads('@')"
  alike t "SELECT data FROM zipper_rejects('@')"
}

# The first loads come before the table is distributed, and the last of them in the same transaction. The key's hash
# differs between the servers, as it is an enum.
for table in t t_one; do
  sql "CREATE TABLE $table (c shade, k int, v text); SELECT FROM zipper_track('$table', 'c, k', journal => true)"
done
alike t "$counts('@', 's', '2020-01-01', 'snapshot'); $counts('@', 'dirty', '2020-01-10', max_rejected => 1);
  $counts('@', 'some_rows', '2020-01-20', 'snapshot', scope => 'k'); $counts('@', 's', '2020-01-30', 'snapshot')"
before=$(sql "SELECT * FROM zipper_journal('t')")
late="INSERT INTO @ VALUES ('red', 1, 'late', '2020-01-05')"
sql "BEGIN; ${late//@/t}; SELECT FROM zipper_distribute('t'); COMMIT; ${late//@/t_one}"
expect "SELECT * FROM zipper_journal('t') LIMIT 4" "$before"
same_journal

# A transaction's plain writes are one load on all shards, and a call in between parts them.
alike t "SET zipper.actor = 'Ann'; BEGIN; INSERT INTO @ VALUES ('blue', 1, 'one', '2020-01-06');
  SAVEPOINT s; INSERT INTO @ SELECT c, k, 'never', '2020-01-07' FROM s; ROLLBACK TO s;
  INSERT INTO @ SELECT c, k, 'all', '2020-01-15' FROM s;
  SELECT FROM zipper_correct('@', '{\"c\": \"grey\", \"k\": 2}', '{\"v\": \"right\"}', '2020-01-02', '2020-01-03');
  INSERT INTO @ SELECT c, k, 'after', '2020-01-25' FROM s WHERE k = 4;
  SELECT seq IS NULL FROM zipper_journal('@'); SELECT * FROM zipper_known(NULL::@, load_id => $(load 7)) ORDER BY 1, 2, 4;
  COMMIT"
alike t "$counts('@', 'some_rows', '2020-02-05', 'snapshot', scope => 'k'); $counts('@', 'dirty', '2020-02-10', max_rejected => 1)"
same_journal
alike t "SELECT * FROM zipper_undo('@', $(load 3), dry_run => true)"
undo 3
undo 7
undo 12
alike t "SELECT * FROM zipper_rollback('@', '2020-01-22')"
undo 14
same_journal
refused "SELECT zipper_undo('t', $(load 3 | tr @ t))" '55000: .* already undone'
refused "SELECT zipper_undo('t', 100000)" 22023
refused "SELECT zipper_known(NULL::t, '2000-01-01')" 55000
refused "SELECT zipper_feed('t')" 0A000

# The journal follows the table's definition.
sql "ALTER TYPE shade RENAME VALUE 'pink' TO 'rose'"
alike t "ALTER TABLE @ ADD added int DEFAULT 7; ALTER TABLE @ RENAME v TO w; ALTER TABLE @ ALTER k TYPE bigint USING k + 1"
same_journal
undo 2
alike t "INSERT INTO @ (c, k, w, start_date) SELECT c, k, 'later', '2020-01-08' FROM s"

# Rows that leave values out come in any order, and equal neighbours are joined and parted again.
sql "CREATE TABLE keys AS SELECT k, 'late' w FROM generate_series(1, 8) k; CREATE VIEW no_w AS SELECT k, 'b' v FROM keys;
  CREATE VIEW no_v AS TABLE keys"
create_distributed u 'k int, v text, w text' k
alike u "$counts('@', 'no_w', '2020-01-05', partial => true); $counts('@', 'no_v', '2020-01-01', 'snapshot', partial => true)"
expect "SELECT count(*) FROM u WHERE v = 'b' AND w = 'late'" 8
alike u "ALTER TABLE @ DROP v"
alike u "SELECT * FROM zipper_compact('@', dry_run => true); SELECT * FROM zipper_compact('@')"
expect "SELECT count(*) FROM u" 8
alike u "SELECT keys_changed FROM zipper_undo('@', (SELECT load_id FROM zipper_loads('@') WHERE action = 'compact'))"
expect "SELECT count(*) FROM u" 16

# The coordinator alone says, once, that a later load said the same.
first=$(sql "SELECT load_id FROM zipper_merge('u', 'keys', '2020-02-01', 'snapshot')")
again=$(sql "SELECT load_id FROM zipper_merge('u', 'keys', '2020-02-01', 'snapshot')")
said=$(sql "SET client_min_messages = notice; SELECT FROM zipper_undo('u', $first)" 2>&1 | grep NOTICE)
[[ $said == *"undoing load $first changes nothing, as later load $again said the same" && $said != *$'\n'* ]] || fail "$said"

# After an erase, no node has a record of the key.
alike t "INSERT INTO @ VALUES ('rose', 987654321, 'secret', '2020-01-01'), ('rose', 987654321, 'secret', '2020-01-02');
  SELECT * FROM zipper_erase('@', '{\"c\": \"rose\", \"k\": 987654321}')"
expect "SELECT count(*) FROM t_records WHERE records::text ~ 'secret'" 0

# A dump of the coordinator simply works on a server without Citus.
server_create plain
server_start plain
pg_dump --format=custom --file="$SERVER_TMP/dump"
pg_restore --list "$SERVER_TMP/dump" | grep -vi citus >"$SERVER_TMP/list"
pg_restore --exit-on-error --jobs=2 --use-list="$SERVER_TMP/list" --port="$(server_port plain)" --dbname=postgres "$SERVER_TMP/dump"
refused "BEGIN READ ONLY; ${journal//@/t}" '55000: .* no longer distributed' plain
play="$journal; SELECT keys_changed FROM zipper_undo('@', $(load 4));
  INSERT INTO @ (c, k, w, start_date) SELECT c, k, 'restored', '2020-01-12' FROM s ON CONFLICT (c, k) DO NOTHING;
  SELECT count(*) FROM zipper_loads('@'); SELECT count(*) FROM zipper_rejects('@'); SELECT * FROM @ ORDER BY 1, 2, 4"
expect "${play//@/t}" "$(on plain "${play//@/t_one}")" plain
expect "SELECT to_regclass('t_records')" '' plain

# So does a table that Citus gives back.
refused "BEGIN; DELETE FROM t; SELECT undistribute_table('t')" '55000: this transaction has loads'
before=$(sql "SELECT * FROM zipper_journal('t')")
sql "SELECT FROM undistribute_table('t')"
expect "SELECT to_regclass('t_records'); SELECT * FROM zipper_journal('t')" $'\n'"$before"
same_journal
undo 9
alike t "SELECT change, count(*) FROM zipper_feed('@') GROUP BY 1 ORDER BY 1"
sql "SELECT FROM zipper_distribute('t', 'k')"
undo 4
same_journal

# Writes from a worker, and one that commits after a load with a higher id.
create_distributed w 'k int, v text' k
sql "SELECT FROM zipper_track('w', journal => true); INSERT INTO w SELECT k, 'a', '2020-01-01' FROM generate_series(1, 9) k"
on s1 "BEGIN; INSERT INTO w VALUES (1, 'b', '2020-01-02');
  \\! psql -Xqc \"INSERT INTO w VALUES (2, 'c', '2020-01-03')\"
  INSERT INTO w SELECT k, 'b', '2020-01-02' FROM generate_series(2, 9) k; COMMIT"
expect "SELECT rank() OVER (ORDER BY load_id), versions_added, (SELECT count(*) FROM zipper_known(NULL::w, load_id => load_id))
  FROM zipper_journal('w') ORDER BY seq" $'1|9|9\n3|1|10\n2|9|19'

# A load without rows is a load too.
sql "CREATE VIEW nothing AS SELECT 1 k, 'a' v WHERE false"
expect "BEGIN; SELECT keys_changed FROM zipper_merge('w', 'nothing', force => true), zipper_undo('w', load_id); ROLLBACK" 0

# A trim and a prune take a load off all shards or none.
sql "INSERT INTO w SELECT k, 'd', CASE k WHEN 1 THEN date '2019-01-01' ELSE '2020-02-01' END FROM generate_series(1, 9) k;
  INSERT INTO w VALUES (2, 'e', '2020-03-01')"
ids=$(sql "SELECT load_id FROM zipper_journal('w')")
expect "SELECT * FROM zipper_trim_journal('w', (SELECT committed_at FROM zipper_journal('w') OFFSET 2 LIMIT 1))" 2
expect "SELECT load_id FROM zipper_journal('w')" "$(tail -n 3 <<<"$ids")"
expect "SELECT FROM zipper_prune('w', '2019-06-01'); SELECT action FROM zipper_journal('w')" $'write\nprune'
refused "SELECT zipper_undo('w', $(sed -n 4p <<<"$ids"))" '55000: .* older than the journal'
expect "SELECT keys_changed FROM zipper_undo('w', $(tail -n 1 <<<"$ids"))" 1
sql "SELECT FROM zipper_track('w', journal => false)"
expect "SELECT count(*) FROM w_records WHERE kind IN ('s', 'C')" 0
