#!/usr/bin/env bash
# A running stream: it outlasts its connections, ends on a signal, keeps no log that it does not need, lets other
# commands have their turn, and never goes on in silence when its slot is lost.
# shellcheck source=tests/stream/pair.bash
source "$(dirname "$0")/pair.bash"
start_pair -c wal_sender_timeout=3s

on_source -c 'CREATE TABLE t (id int PRIMARY KEY, n int)' -c 'INSERT INTO t VALUES (1, 0)'
init s --table t
n=0
write_and_await() {
  on_source -c "UPDATE t SET n = $((++n))"
  wait_until "SELECT n = $n FROM s.t"
  echo "ok: $1"
}

start_reader s
write_and_await 'a running stream brings each change'
expect_refusal 'a second one is refused' 'already running' zipper stream run s --once

server_psql source -c 'CREATE TABLE busy AS SELECT generate_series(1, 10000)'
written=$(on_source -c 'SELECT pg_current_wal_flush_lsn()')
wait_on_source "SELECT confirmed_flush_lsn >= '$written' FROM pg_replication_slots"
echo 'ok: the slot moves on while only another database is busy'
wait_until "SELECT complete_until > '$(source_now)' FROM zipper_streams"
echo 'ok: and so does the time until which the histories are complete'

server_stop source
wait_for grep -q 'trying again in 1 s' "$READER_LOG"
expect_refusal 'status tells of a source that is down' 'cannot be reached' zipper stream status s
server_start source
write_and_await 'it waits for the source, with growing pauses'
server_restart target
write_and_await 'and for the target'

lost=$(grep -c 'trying again' "$READER_LOG")
sql -c BEGIN -c 'LOCK s.t_history' -c "\\! psql -Xq '$SOURCE' -c 'UPDATE t SET n = -1'" -c 'SELECT FROM pg_sleep(4)' -c COMMIT
write_and_await 'a wait for the target holds it up'
expect 'but does not cost it the source' "$lost" grep -c 'trying again' "$READER_LOG"

on_source -c BEGIN -c 'ALTER TABLE t ADD m int DEFAULT 7' -c 'INSERT INTO t VALUES (2, 0, 8)' -c 'DELETE FROM t WHERE id = 2' -c COMMIT
wait_until 'SELECT m = 7 FROM s.t'
expect 'it copies a table by itself when it must' '1 closed, 0 open' gaps t
expect 'verify gets its turn' 'public.t: no differences' zipper stream verify s
expect 'so does resync' 'public.t: 0 inserted, 0 updated, 0 deleted' zipper stream resync s
write_and_await 'and the stream goes on afterwards'
stop_reader
echo 'ok: SIGTERM ends it cleanly'

on_source -c "UPDATE t SET n = $((++n))"
state() { sql -c 'TABLE zipper_streams' -c 'TABLE s.t_history ORDER BY start_date'; }
stored=$(state)
expect_equal 'verify counts no change that is still in the log'
expect 'and writes nothing' "$stored" state
expect_refusal 'status tells of a stream that is behind' 'behind' zipper stream status s --max-lag '1 ms'
quietly zipper stream status s --max-lag '1 hour'

pg_dump -Fc -f "$SERVER_TMP/past.dump"
server_psql target -c 'CREATE DATABASE restored OWNER keeper' -c '\c restored' -c 'CREATE EXTENSION zipper'
pg_restore --exit-on-error --no-privileges -d restored "$SERVER_TMP/past.dump"
PGDATABASE=restored expect "the owner's dump has the stream" "$stored" state
PGDATABASE=restored catch_up
expect 'and the restored database can go on with it' "$n" sql -d restored -c 'SELECT n FROM s.t'

expect_refusal 'a slot that has moved on stops the stream' 'has moved beyond' zipper stream run s --once
expect 'from then on the history is unknown' '1 closed, 1 open' gaps t
expect 'zipper_health says why' t sql -c "SELECT problem ~ 'slot has moved' FROM zipper_health"
catch_up s --on-gap resync
expect '--on-gap resync copies it again' "$n" sql -c 'SELECT n FROM s.t'
expect 'and ends the gap' '2 closed, 0 open' gaps t

# mended_after RULE TEXT: the source has just lost what the stream needs.
mended_after() {
  on_source -c "UPDATE t SET n = $((++n))"
  expect_refusal "$1" "$2" zipper stream run s --once
  expect_refusal 'status says so too' "$2" zipper stream status s
  expect 'resync mends it' 'public.t: 0 inserted, 1 updated, 0 deleted' zipper stream resync s 2>/dev/null
}
on_source -c "SELECT FROM pg_drop_replication_slot('zipper_s')"
mended_after 'a slot that is missing' 'slot is missing'
on_source -c 'DROP PUBLICATION zipper_s'
mended_after 'a publication that is missing' 'publication was dropped'
as_admin -c 'ALTER SYSTEM SET max_slot_wal_keep_size = 0' -c 'SELECT FROM pg_reload_conf()' -c 'SELECT FROM pg_switch_wal()' \
  -c 'CREATE TABLE filler ()' -c 'SELECT FROM pg_switch_wal()' -c CHECKPOINT \
  -c 'ALTER SYSTEM RESET max_slot_wal_keep_size' -c 'SELECT FROM pg_reload_conf()'
mended_after 'a slot whose log was removed' 'slot is lost'
"$(server_bindir source)/pg_dump" -d "$SOURCE" -t t -f "$SERVER_TMP/shop.sql"
server_psql source -c 'DROP DATABASE shop' -c 'CREATE DATABASE shop OWNER app'
quietly "$(server_bindir source)/psql" -X -d "$SOURCE" -v ON_ERROR_STOP=1 -f "$SERVER_TMP/shop.sql"
mended_after 'a source that was restored' 'another database'
expect 'each of these is a gap' '6 closed, 0 open' gaps t

start_reader s --on-gap resync
write_and_await 'the stream is whole again'
quietly zipper stream drop s
wait "$READER" || die 'the reader did not end with its stream'
READER=
expect 'drop ends a running stream, and removes its slot' 0 on_source -c 'SELECT count(*) FROM pg_replication_slots'

init s --table t
server_stop source
expect_refusal 'drop does not leave a slot behind unasked' '--force' zipper stream drop s
quietly zipper stream drop s --force
expect 'but it can be told to' 0 sql -c 'SELECT count(*) FROM zipper_streams'
