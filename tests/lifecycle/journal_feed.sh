#!/usr/bin/env bash
# A reader of zipper_feed keeps an exact copy, beside eight writers of every kind and through a crash.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main -c max_prepared_transactions=16
quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE t (k int, v int);
SELECT zipper_track('t', 'k', grain => 'timestamptz', journal => false);
INSERT INTO t SELECT k, 0, '2020-01-01' FROM generate_series(1, 200) k;
SELECT zipper_track('t', journal => true);
CREATE VIEW extract AS SELECT k, (random() * 3)::int AS v FROM generate_series(1, 20) k;

CREATE TABLE copy (LIKE t INCLUDING INDEXES);
CREATE TABLE position AS SELECT 0::bigint AS seq;
-- It fails on an entry that is repeated, missed or out of order.
CREATE PROCEDURE pull() LANGUAGE plpgsql AS $$
DECLARE
  entry record;
  last bigint := (SELECT seq FROM position);
BEGIN
  FOR entry IN SELECT * FROM zipper_feed('t', last) LOOP
    ASSERT entry.seq >= last;
    last := entry.seq;
    DELETE FROM copy WHERE k = (entry.key -> 'k')::int AND to_jsonb(copy) = entry.old;
    ASSERT FOUND = (entry.old IS NOT NULL), entry::text;
    INSERT INTO copy SELECT * FROM jsonb_populate_record(NULL::t, entry.new) WHERE entry.new IS NOT NULL;
  END LOOP;
  UPDATE position SET seq = last;
END $$;
CREATE VIEW differences AS SELECT count(*) FROM ((TABLE t EXCEPT ALL TABLE copy) UNION ALL (TABLE copy EXCEPT ALL TABLE t)) d;
CALL pull();
SQL

quietly sql -c "BEGIN; UPDATE t SET v = -1 WHERE k = 1; PREPARE TRANSACTION 'first'"
expect "a prepared transaction holds up no other writer" 2 \
  sql -c "SET lock_timeout = '10s'" -c "UPDATE t SET v = -2 WHERE k = 2 RETURNING k"
expect "the feed does not pass a load that may yet commit" 'write|t|0' \
  sql -c "SELECT action, seq IS NULL, (SELECT count(*) FROM zipper_feed('t', (TABLE position))) FROM zipper_journal('t')"
server_crash main
server_start main
expect "nor does it after a crash" 0 sql -c "SELECT count(*) FROM zipper_feed('t', (TABLE position))"
expect "both follow once it has" 0 sql -c "COMMIT PREPARED 'first'" -c 'CALL pull()' -c 'TABLE differences'

# writer NAME WEIGHT, with the pgbench script on standard input.
scripts=()
writer() {
  { printf '%s\n' '\set k random(1, 220)' '\set v random(1, 3)' '\set n random(1, 500)' && cat; } >"$SERVER_TMP/$1"
  scripts+=(-f "$SERVER_TMP/$1@$2")
}
writer upsert 30 <<<'INSERT INTO t VALUES (:k, :v);'
writer update 20 <<<'UPDATE t SET v = v + 1 WHERE k = :k;'
writer delete 10 <<<'DELETE FROM t WHERE k = :k;'
writer late 10 <<<"INSERT INTO t VALUES (:k, :v, date '2020-01-01' + :n);"
writer aborted 10 <<<'BEGIN; INSERT INTO t VALUES (:k, -:v); ROLLBACK;'
writer long 2 <<<'BEGIN; INSERT INTO t VALUES (:k, :n); SELECT pg_sleep(0.2); COMMIT;'
writer savepoint 10 <<<'BEGIN; INSERT INTO t VALUES (:k, :v); SAVEPOINT s; DELETE FROM t WHERE k = :k; ROLLBACK TO s;
  UPDATE t SET v = :n WHERE k = :k; COMMIT;'
for end in COMMIT ROLLBACK; do
  writer "$end" 5 <<<"BEGIN; INSERT INTO t VALUES (:k, :n); PREPARE TRANSACTION 'p:client_id'; SELECT pg_sleep(0.01);
    $end PREPARED 'p:client_id';"
done
writer undone 1 <<<"BEGIN; SELECT zipper_undo('t', load_id) FROM zipper_merge('t', 'extract', date '2020-01-01' + :n); COMMIT;"
sed -i 's/; /;\n/g' "$SERVER_TMP"/{aborted,long,savepoint,COMMIT,ROLLBACK,undone}

# Pulls until the journal has that many loads.
pull_until() {
  local deadline=$((SECONDS + 120))
  until (($(sql -c 'CALL pull()' -c 'BEGIN ISOLATION LEVEL REPEATABLE READ' -c 'SELECT pg_sleep(0.02)' -c 'CALL pull()' \
    -c COMMIT -c "SELECT count(*) FROM zipper_journal('t')" || die "the reader failed") >= $1)); do
    ((SECONDS < deadline)) || die "the writers stalled: $(cat "$SERVER_TMP/writers.log")"
  done
}

for round in 1 2; do
  pgbench -n -c 8 -T 150 --max-tries 10 --random-seed "$round" "${scripts[@]}" >"$SERVER_TMP/writers.log" 2>&1 &
  writers=$!
  pull_until $((round * 1000))
  if grep ERROR "$SERVER_TMP/writers.log"; then die "a writer failed"; fi
  server_crash main
  wait "$writers" || true
  server_start main
  sql -c 'CALL pull()'
  sql <<<"SELECT format('COMMIT PREPARED %L', gid) FROM pg_prepared_xacts \\gexec"
  expect "after crash $round the copy is exact" 0 sql -c 'CALL pull()' -c 'TABLE differences'
done
expect "a new reader gets the same" 0 sql -c 'TRUNCATE copy; UPDATE position SET seq = 0' -c 'CALL pull()' -c 'TABLE differences'
expect "loads are listed in the order of their commits" t \
  sql -c "SELECT bool_and(in_order) FROM (SELECT committed_at >= lag(committed_at) OVER (ORDER BY seq) AS in_order
          FROM zipper_journal('t')) loads"
