#!/usr/bin/env bash
# zipper_follow_concurrently and zipper_maintain work beside writers, and the copy goes on after a cancel or a crash.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main -c max_prepared_transactions=2
quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE t (k int PRIMARY KEY, v int, hash int) PARTITION BY HASH (k);
CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO t SELECT k, 0, 0 FROM generate_series(1, 6000) k;
SQL

follow="CALL zipper_follow_concurrently('t', exclude => 'hash', retain => '0')"
# A writer that is blocked fails, and does not hang the test.
write() { sql -c "SET lock_timeout = '20s'" -c "$1"; }
hold() { sql -c BEGIN -c "$2" -c "PREPARE TRANSACTION '$1'"; }
problems() { sql -c "SELECT count(*) FROM zipper_check('t')" -c 'SELECT problem FROM zipper_health'; }
start_copy() {
  PGAPPNAME=copier sql -c "$follow" >/dev/null 2>&1 &
  copier=$!
}

expect "it cannot run in a transaction block" 25001 sqlstate -c BEGIN -c "$follow"

# An open writer keeps it from starting, but no other writer queues up behind it.
hold writer 'UPDATE t SET v = 1 WHERE k = 1'
# A locked row keeps the copy from ending.
hold locker 'SELECT FROM t1 WHERE k > 100 LIMIT 1 FOR UPDATE'
start_copy
wait_until "SELECT count(*) > 0 FROM pg_locks JOIN pg_stat_activity USING (pid)
  WHERE application_name = 'copier' AND relation = 't'::regclass"
write 'UPDATE t SET v = 1 WHERE k = 3'
sql -c "COMMIT PREPARED 'writer'"
wait_until "SELECT count(*) = 5999 FROM t_history"
expect "zipper_health shows the unfinished copy" '|the copy is unfinished' \
  sql -c 'SELECT complete_since, problem FROM zipper_health'
expect "nothing goes back to a time within it" 55000 sqlstate -c "SELECT zipper_restore('t', now(), dry_run => true)"

quietly sql -c "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'copier'"
if wait "$copier"; then die "the copy survived a cancel"; fi
write 'DELETE FROM t WHERE k = 4; UPDATE t SET k = 7000 WHERE k = 5'
start_copy
wait_until "SELECT count(*) > 0 FROM pg_stat_activity WHERE application_name = 'copier' AND query LIKE 'CALL%'"
server_crash main
wait "$copier" || true
server_start main
sql -c "ROLLBACK PREPARED 'locker'" -c "$follow"
expect "after a cancel and a crash, the call ends the copy" 0 problems
expect "no row was copied twice, and the history is complete from the end of the copy" '6001|t|0' \
  sql -c "SELECT count(*), (SELECT complete_since FROM zipper_health) >= max(start_date),
    (SELECT count(*) FROM zipper_gaps('t')) FROM t_history"

# Writes of every kind, also those that move a row without changing what the history keeps of it.
cat >"$SERVER_TMP/writes.pgbench" <<'SQL'
\set k random(1, 8000)
BEGIN;
UPDATE t SET hash = hash + 1 WHERE k = :k;
UPDATE t SET v = v + 1 WHERE k = :k + 1;
DELETE FROM t WHERE k = :k + 2;
INSERT INTO t VALUES (:k + 3, 0, 0) ON CONFLICT DO NOTHING;
COMMIT;
SQL
amid_writes() {
  pgbench -n -c 3 -t 400 --random-seed=7 -f "$SERVER_TMP/writes.pgbench" >/dev/null 2>&1 &
  local writers=$!
  printf '%s;\n' "$@" | sql
  wait "$writers" || die "a writer failed beside: $*"
}

quietly sql -c "SELECT zipper_unfollow('t')" -c 'DELETE FROM t WHERE k % 10 = 0' -c 'UPDATE t SET v = -1 WHERE k % 10 = 1'
amid_writes "$follow"
expect "it continues an old history amid writes" 0 problems
expect "the stretch without triggers is one gap" '1|1' sql -c "SELECT count(*), count(until) FROM zipper_gaps('t')"

amid_writes 'CALL zipper_maintain()'
hold writer 'UPDATE t SET v = v + 1 WHERE k < 100'
sql -c "SET lock_timeout = '20s'" -c 'CALL zipper_maintain()'
expect "zipper_maintain prunes beside an open writer" 0 sql -c 'SELECT count(*) FROM t_history WHERE end_date < now()'
sql -c "COMMIT PREPARED 'writer'"
expect "the history is sound after that" 0 problems

quietly sql -c "SELECT zipper_unfollow('t')" -c 'DROP TABLE t_history'
amid_writes "SET default_transaction_isolation = serializable" "$follow"
expect "it makes a new history amid writes, whatever the default isolation level" 0 problems
