#!/usr/bin/env bash
# A merge that is stopped halfway leaves nothing, in the table or the ledger, and its rerun succeeds.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
quietly sql <<'SQL'
CREATE EXTENSION zipper;
-- A CHECK constraint can hold up the merge among its writes without changing the way in which it writes.
CREATE FUNCTION pause(k int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF k = 3000 AND current_setting('application_name') = 'victim' THEN PERFORM pg_sleep(600); END IF;
  RETURN true;
END $$;
CREATE TABLE t (k int CHECK (pause(k)), v int);
SELECT zipper_track('t', 'k');
CREATE TABLE extract (k int, v int);
CREATE FUNCTION object() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE SQLSTATE 'U0001'; END $$;
SQL

# Index scans, so that an index that lost its entries shows too.
state() {
  sql -c 'SET enable_seqscan = off' \
    -c "SELECT count(*), md5(string_agg(t::text, '' ORDER BY k, start_date)) FROM t WHERE k > 0" \
    -c "SELECT * FROM zipper_loads('t')" -c 'SELECT count(*) FROM zipper_internal.record_store'
}

backend() { sql -c "SELECT pid FROM pg_stat_activity WHERE application_name = 'victim'"; }
cancel() { quietly sql -c "SELECT pg_cancel_backend($(backend))"; }
terminate() { quietly sql -c "SELECT pg_terminate_backend($(backend))"; }
kill_backend() {
  local started
  started=$(sql -c "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'")
  kill -9 "$(backend)"
  wait_until "SELECT pid <> $started FROM pg_stat_activity WHERE backend_type = 'checkpointer'"
}

# interrupt HOW QUERY: runs the query until it sleeps, and stops it there.
interrupt() {
  PGAPPNAME=victim sql -c "$2" >/dev/null 2>&1 &
  local client=$!
  wait_until "SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE application_name = 'victim'"
  # Another transaction's commit writes out the WAL of the unfinished one.
  sql -c 'CREATE TABLE flush ()' -c 'DROP TABLE flush'
  "$1"
  if wait "$client"; then die "the query survived $1"; fi
  wait_until "SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'victim'"
}

# check_load WHAT DATE MODE VALUE COUNTS
check_load() {
  local merge="SELECT inserted, updated, unchanged FROM zipper_merge('t', 'extract', '$2', '$3')" before how
  sql -c 'TRUNCATE extract' -c "INSERT INTO extract SELECT k, $4 FROM generate_series(1, 6000) k"
  before=$(state)
  for how in cancel terminate kill_backend; do
    interrupt "$how" "$merge"
    expect "$how leaves nothing of $1" "$before" state
  done
  for how in BEFORE AFTER; do
    sql -c "CREATE TRIGGER object $how INSERT ON t FOR EACH ROW WHEN (NEW.k = 3000) EXECUTE FUNCTION object()"
    expect "the error of a trigger $how INSERT stops $1" U0001 sqlstate -c "$merge"
    # Caught, so that the connection goes on and commits.
    sql -c "DO \$\$ BEGIN PERFORM FROM ($merge) m; EXCEPTION WHEN SQLSTATE 'U0001' THEN END \$\$"
    expect "that leaves nothing of $1" "$before" state
    sql -c 'DROP TRIGGER object ON t'
  done
  expect "the rerun of $1 succeeds" "$5" sql -c "$merge"
  before=$(state)
  interrupt kill_backend 'SELECT pg_sleep(600)'
  expect "a crash after its commit leaves all of $1" "$before" state
}

check_load "a first load" 2020-06-01 snapshot 1 '6000|0|0'
check_load "an increment" 2020-06-05 changes 'k % 2' '0|3000|3000'
check_load "a late snapshot" 2020-06-03 snapshot 2 '0|6000|0'
expect "the three loads give three versions of each key" '18000|6000' \
  sql -c "SELECT count(*), count(*) FILTER (WHERE start_date = '2020-06-05' AND end_date = '9999-12-31') FROM t"
