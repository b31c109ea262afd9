#!/usr/bin/env bash
# Under 8 clients, every instant of the histories is a state that the database could have had: at each isolation level,
# with savepoints and prepared transactions, through a crash, and when the clock steps back.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"
# shellcheck source=scripts/lib/packages.sh
source "$ZIPPER_ROOT/scripts/lib/packages.sh"

need_packages libfaketime
faketime=$(compgen -G '/usr/lib/*/faketime/libfaketime.so.1') || exit 77
clock=$SERVER_TMP/clock
set_clock() { echo "$1" >"$clock.new" && mv "$clock.new" "$clock"; }
set_clock +0
server_ctl() {
  server_as_owner env LD_PRELOAD="$faketime" FAKETIME_TIMESTAMP_FILE="$clock" FAKETIME_NO_CACHE=1 \
    FAKETIME_DISABLE_SHM=1 FAKETIME_DONT_FAKE_MONOTONIC=1 \
    "$(server_bindir "$1")/pg_ctl" --pgdata="$(server_data "$1")" --silent "${@:2}"
}
new_server main -c max_prepared_transactions=10

quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE accounts (id int PRIMARY KEY, balance int DEFAULT 0);
CREATE TABLE tellers (LIKE accounts INCLUDING ALL);
CREATE TABLE branches (LIKE accounts INCLUDING ALL, bookings int DEFAULT 0);
CREATE TABLE bookings (id serial PRIMARY KEY, balance int);
CREATE TABLE witnesses (id serial PRIMARY KEY, branch int, bookings int);
INSERT INTO accounts SELECT generate_series(1, 200);
INSERT INTO tellers SELECT generate_series(1, 20);
INSERT INTO branches SELECT generate_series(1, 4);
SELECT zipper_follow(t) FROM unnest('{accounts, tellers, branches, bookings, witnesses}'::regclass[]) t;

-- Each time must book one sum in all four tables, and then they balance at every instant.
CREATE VIEW unbalanced AS
SELECT at FROM (
    SELECT 'a', balance, start_date, end_date FROM accounts_history
    UNION ALL SELECT 't', balance, start_date, end_date FROM tellers_history
    UNION ALL SELECT 'b', balance, start_date, end_date FROM branches_history
    UNION ALL SELECT 'h', balance, start_date, end_date FROM bookings_history) versions (name),
  LATERAL (VALUES (start_date, balance), (end_date, -balance)) changes (at, delta)
WHERE at > (SELECT min(start_date) FROM accounts_history) AND at < '9999-01-01'
GROUP BY at
HAVING count(*) FILTER (WHERE name = 'h') <> 1 OR (sum(delta) FILTER (WHERE name = 'h') = ALL (ARRAY[
  sum(delta) FILTER (WHERE name = 'a'), sum(delta) FILTER (WHERE name = 't'), sum(delta) FILTER (WHERE name = 'b')]))
  IS NOT TRUE;

-- A witness only reads a branch, and must still come after the version that it saw.
CREATE VIEW premature AS
SELECT w.id FROM witnesses_history w LEFT JOIN branches_history b ON (b.id, b.bookings) = (w.branch, w.bookings)
WHERE (b.start_date < w.start_date) IS NOT TRUE;

CREATE VIEW shared AS
SELECT start_date FROM (SELECT start_date FROM bookings_history UNION ALL SELECT start_date FROM witnesses_history) times
GROUP BY 1 HAVING count(*) > 1;
SQL

# booking LEVEL MIDDLE END: prints pgbench's own transaction, with further statements in the middle.
booking() {
  cat <<SQL
\set account random(1, 200)
\set teller random(1, 20)
\set branch random(1, 4)
\set delta random(1, 5000)
BEGIN ISOLATION LEVEL $1;
UPDATE accounts SET balance = balance + :delta WHERE id = :account;
UPDATE tellers SET balance = balance + :delta WHERE id = :teller;
$2
UPDATE branches SET balance = balance + :delta, bookings = bookings + 1 WHERE id = :branch;
INSERT INTO bookings (balance) VALUES (:delta);
$3
SQL
}
cd "$SERVER_TMP"
echo 'INSERT INTO witnesses (branch, bookings) SELECT id, bookings FROM branches ORDER BY bookings DESC LIMIT 1' >witness

# run LEVEL PGBENCH_ARGUMENT...
run() {
  booking "$1" '' 'COMMIT;' >plain
  booking "$1" 'SELECT count(*) FROM tellers_history WHERE id = :teller;' 'COMMIT;' >reading
  booking "$1" 'SAVEPOINT s; UPDATE accounts SET balance = 0 WHERE id = :account;
    SELECT count(*) FROM accounts_history WHERE id = :account; ROLLBACK TO s;' 'COMMIT;' >savepoint
  booking "$1" '' "PREPARE TRANSACTION 'client :client_id'; COMMIT PREPARED 'client :client_id';" >prepared
  pgbench -n -c 8 --random-seed=1 --max-tries=20 -f plain@3 -f reading -f savepoint -f prepared -f witness@2 "${@:2}"
}

bookings=0
expect_sound() {
  expect "$1" '0|0|0|0|t' sql -c "
    SELECT (SELECT count(*) FROM unbalanced), (SELECT count(*) FROM premature), (SELECT count(*) FROM shared),
      (SELECT count(*) FROM zipper_tables, zipper_check(relation)), count(*) >= $bookings + 50 FROM bookings_history"
  bookings=$(sql -c 'SELECT count(*) FROM bookings')
}
await_bookings() { wait_until "SELECT count(*) >= $1 FROM bookings"; }

for level in 'READ COMMITTED' 'REPEATABLE READ' SERIALIZABLE; do
  quietly run "$level" -t 40
  expect_sound "every instant balances at $level"
done

run 'READ COMMITTED' -t 1000000 >/dev/null 2>&1 &
await_bookings $((bookings + 50))
set_clock -1h
await_bookings "$(sql -c 'SELECT count(*) + 100 FROM bookings')"
server_crash main
wait $! || true
set_clock -5d
server_start main
expect "the server's clock is behind its histories" t sql -c "SELECT now() + '4 days' < max(start_date) FROM bookings_history"
sql -c "SELECT format('COMMIT PREPARED %L;', gid) FROM pg_prepared_xacts" | sql
expect_sound "and when the clock steps back, up to a crash"
quietly run 'READ COMMITTED' -t 40
expect_sound "and after the crash, with the clock further back"

# PostgreSQL alone would keep 12 bytes for each row's trigger event.
quietly sql -c 'CREATE TABLE large (id int PRIMARY KEY, bytes bigint)' -c "SELECT zipper_follow('large')" -c "
  CREATE FUNCTION memory() RETURNS bigint RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts)"
expect "a statement's rows take no memory beyond work_mem" $'t\n50000|1' sql <<'SQL'
SET work_mem = '64kB';
INSERT INTO large SELECT id, CASE WHEN id IN (1, 2, 50000) THEN memory() END FROM (SELECT generate_series(1, 50000) id) ids;
SELECT max(bytes) - min(bytes) < 200000 FROM large WHERE id > 1;
SELECT count(*), count(DISTINCT start_date) FROM large_history;
SQL
