#!/usr/bin/env bash
# init refuses what would make the application's writes fail, and leaves nothing behind when it does. It needs no more
# rights than the manual says, and stores no password.
# shellcheck source=tests/stream/pair.bash
source "$(dirname "$0")/pair.bash"
start_pair

on_source <<'SQL'
CREATE TABLE users (id int PRIMARY KEY, city text, secret text);
ALTER TABLE users REPLICA IDENTITY FULL;
CREATE TABLE keyless (n int);
CREATE TABLE whole (n int, m int UNIQUE);
CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
CREATE TABLE deferred_whole (id int PRIMARY KEY DEFERRABLE);
CREATE TABLE nameless (id int PRIMARY KEY);
ALTER TABLE whole REPLICA IDENTITY FULL;
ALTER TABLE deferred_whole REPLICA IDENTITY FULL;
ALTER TABLE nameless REPLICA IDENTITY NOTHING;
CREATE UNLOGGED TABLE unlogged (id int PRIMARY KEY);
CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY LIST (id);
CREATE TABLE parts_1 PARTITION OF parts DEFAULT;
ALTER TABLE parts_1 REPLICA IDENTITY NOTHING;
CREATE VIEW seen AS TABLE users;
CREATE SCHEMA other;
CREATE TABLE other.users (id int PRIMARY KEY);
CREATE TABLE other.guarded (id int PRIMARY KEY);
ALTER TABLE other.guarded ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
INSERT INTO users VALUES (1, 'Oslo', 'hunter2');
SQL
traces() {
  on_source -c 'SELECT (SELECT count(*) FROM pg_replication_slots) + (SELECT count(*) FROM pg_publication)'
  sql -c 'SELECT count(*) FROM zipper_streams'
}
refused() { expect_refusal "$1" "$2" zipper stream init s --source "$SOURCE" "${@:3}"; }

refused 'a table without a key' 'ALTER TABLE public.keyless ADD PRIMARY KEY' --table users keyless
refused 'also with the whole row as identity' 'has no primary key' --table whole
refused 'a key that is not unique' 'has no unique index' --table whole --key whole=n
refused 'a key that may be NULL' 'has no unique index' --table whole --key whole=m
refused 'a deferrable key' 'is deferrable' --table deferred
refused 'also with the whole row as identity' 'is deferrable' --table deferred_whole
refused 'a table without a replica identity' 'REPLICA IDENTITY DEFAULT' --table nameless
refused 'a partition without one' 'partition public.parts_1 has no replica identity' --table parts
refused 'a partition by itself' 'it is a partition' --table parts_1
refused 'an unlogged table' 'SET LOGGED' --table unlogged
refused 'a view' 'is not a table' --table seen
refused 'a table that is missing' 'has no table' --table nothing
refused 'a column that is missing' 'has no column' --table users --exclude users.nothing
refused 'an excluded key' 'is in the key' --table users --exclude users.id
refused 'rows that a policy hides' 'row security' --table other.guarded
refused 'two tables of one name' 'need the name "users"' --table users other.users
if (($(source_version) >= 18)); then
  on_source -c 'CREATE TABLE virtual (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * id))' \
    -c 'ALTER TABLE virtual REPLICA IDENTITY FULL'
  refused 'a virtual column in the identity' 'virtual column' --table virtual
fi
sql -c 'CREATE SCHEMA taken' -c 'CREATE TABLE taken.users_history ()'
refused 'a name that is taken on the target' 'already exists' --table users --into taken
expect 'a refusal leaves nothing behind' $'0\n0' traces

init s --schema public --exclude users.secret
expect 'a schema gives its tables that have a key' users on_source -c 'SELECT tablename FROM pg_publication_tables'
on_source -c 'UPDATE keyless SET n = 1' -c 'UPDATE deferred SET id = 1' -c "UPDATE users SET city = 'Bern'" \
  -c 'DROP VIEW seen' -c 'ALTER TABLE users DROP secret, DROP city' -c 'CREATE TABLE newer (n int)' -c 'UPDATE newer SET n = 1'
echo 'ok: the application writes and alters as before'
refused 'a second stream of one name' 'already exists' --table users
catch_up
on_source -c 'CREATE TABLE newest (id int PRIMARY KEY)'
unstreamed() { zipper stream status s | grep '^not streamed' | grep -Eo 'public.(keyless|newest|users)'; }
expect 'status names the tables that the stream lacks' $'public.keyless\npublic.newest' unstreamed
quietly zipper stream status s
known=$(sql -c 'SELECT complete_until FROM zipper_streams')
quietly zipper stream drop s
expect 'a stream that was dropped is no problem' 0 sql -c 'SELECT count(problem) FROM zipper_health'
expect 'drop removes the slot and the publication' $'0\n0' traces
expect 'the history stays' '(1,Oslo) (1,Bern)*' versions users 'id, city'
expect 'and is unknown from then on' '0 closed, 1 open' gaps users
on_source -c 'INSERT INTO users VALUES (2)'
init s --table users
expect 'a new stream goes on with it' '(1,Oslo) (1,Bern)* (2,)*' versions users 'id, city'
expect 'after a gap' '1 closed, 0 open' gaps users
expect 'which leaves what was known' 1 at "$known" 'SELECT count(*) FROM s.users'

as_admin -c "CREATE ROLE reader LOGIN REPLICATION PASSWORD 'hunter2'" -c 'CREATE ROLE clerk LOGIN IN ROLE app'
expect_refusal 'a role must be allowed to replicate' 'sender' zipper stream init r --source "$SOURCE user=clerk" --table users
reader="postgresql://reader:hunter2@127.0.0.1:$(server_port source)/shop"
expect_refusal 'a role must be able to read the tables' 'may not read' zipper stream init r --source "$reader" --table users
zipper stream init r --source "$reader" --table users --print-sql >"$SERVER_TMP/owner.sql"
expect '--print-sql changes nothing' $'2\n1' traces
on_source -c 'GRANT SELECT ON users TO reader'
expect_refusal 'only the owner can publish' '--print-sql' zipper stream init r --source "$reader" --table users
on_source -f "$SERVER_TMP/owner.sql"
quietly zipper stream init r --source "$reader" --table users
on_source -c 'INSERT INTO users VALUES (3)'
catch_up r
expect 'a role that only reads can stream' 3 sql -c 'SELECT count(*) FROM r.users'
expect 'the password is stored nowhere' "dbname=shop host=127.0.0.1 port=$(server_port source) user=reader" \
  sql -c "SELECT source FROM zipper_streams WHERE name = 'r'"
server_psql target -c 'CREATE ROLE guest LOGIN'
expect "another role sees a stream's progress, but not its source" '|t' \
  sql -U guest -c "SELECT source, complete_until < now() FROM zipper_streams WHERE name = 'r'"
expect_refusal 'and cannot drop it' 'you own no stream' zipper stream drop r -U guest
quietly zipper stream drop r

# An event trigger on the target holds init up between its snapshot and its copy, for as long as a lock is held there.
on_source <<'SQL'
CREATE TABLE stock (id int PRIMARY KEY, n int) PARTITION BY LIST (id);
CREATE TABLE stock_1 PARTITION OF stock FOR VALUES IN (1);
CREATE TABLE stock_2 PARTITION OF stock FOR VALUES IN (2);
INSERT INTO stock VALUES (1, 1);
SQL
server_psql target -d past <<'SQL'
CREATE FUNCTION hold_up() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); END';
CREATE EVENT TRIGGER hold_up ON ddl_command_start WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION hold_up();
SQL
exec 3> >(on_source >/dev/null) 4> >(sql >/dev/null)
hold_up() {
  echo 'SELECT pg_advisory_lock(1);' >&4
  wait_until "SELECT count(*) = 1 FROM pg_locks WHERE locktype = 'advisory' AND objid = 1 AND granted AND pid IN (
    SELECT pid FROM pg_stat_activity WHERE application_name = 'psql')"
}
await_hold_up() { wait_until "SELECT count(*) = 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"; }
go_on() { echo 'SELECT pg_advisory_unlock(1);' >&4; }
start_init() {
  zipper stream init "$1" --source "$SOURCE" --table stock >"$READER_LOG" 2>&1 &
  READER=$!
}
end_init() {
  wait "$READER" || die "$(cat "$READER_LOG")"
  READER=
  grep -q "$1" "$READER_LOG" || die "init did not say: $1"
}

hold_up
echo "BEGIN; INSERT INTO stock VALUES (2, 2); SET LOCAL application_name = 'open';" >&3
wait_on_source "SELECT count(*) = 1 FROM pg_stat_activity WHERE application_name = 'open'"
start_init w
wait_for grep -qs 'open transactions to end, first that of process' "$READER_LOG"
on_source -c 'UPDATE stock SET n = 3'
echo 'ok: init says which transaction it waits for, and blocks no writer meanwhile'
echo 'COMMIT;' >&3
await_hold_up
on_source -c 'ALTER TABLE stock ALTER n TYPE int USING n + 0'
go_on
end_init 'was altered during its copy'
expect 'a table that is rewritten behind the snapshot is copied again' $'1|3\n2|2' sql -c 'TABLE w.stock ORDER BY id'

hold_up
start_init y
await_hold_up
echo 'BEGIN; LOCK stock_2;' >&3
wait_on_source "SELECT count(*) = 1 FROM pg_locks WHERE relation = 'stock_2'::regclass AND granted"
go_on
wait_on_source "SELECT count(*) = 1 FROM pg_locks WHERE relation = 'stock_2'::regclass AND NOT granted"
on_source -c "SET lock_timeout = '30s'" -c 'ALTER TABLE stock_1 ALTER n SET DEFAULT 0'
echo 'COMMIT;' >&3
end_init 'gave way'
expect 'a copy gives way to ALTER TABLE, and starts again' 2 sql -c 'SELECT count(*) FROM y.stock'

hold_up
start_init k
await_hold_up
kill -KILL "$READER"
wait "$READER" 2>/dev/null || true
go_on
expect_refusal 'an init that was killed leaves a stream that does not run' 'is unfinished' zipper stream run k --once
init k --table stock
expect 'and can be repeated' 2 sql -c 'SELECT count(*) FROM k.stock'
exec 3>&- 4>&-

server_restart source -c "synchronous_standby_names=*"
expect_refusal 'a source whose commits would wait for the stream' 'synchronous standby' zipper stream run w --once
