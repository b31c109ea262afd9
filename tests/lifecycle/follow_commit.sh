#!/usr/bin/env bash
# What a followed table leaves for the commit needs no preloaded library, and the times of its columns survive a dump.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main -c max_prepared_transactions=2
quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE t (k int PRIMARY KEY, v text);
INSERT INTO t VALUES (1, 'a');
SELECT zipper_follow('t');
CREATE TABLE marks AS SELECT now() AS early;
ALTER TABLE t ADD added text DEFAULT 'a';
SQL

expect "a connection that loads the library within a savepoint keeps what was released" 'a released' sql <<'SQL'
BEGIN;
SAVEPOINT kept;
SAVEPOINT undone;
INSERT INTO t VALUES (3, 'undone');
ROLLBACK TO undone;
INSERT INTO t VALUES (2, 'released');
RELEASE kept;
PREPARE TRANSACTION 'first';
COMMIT PREPARED 'first';
SELECT string_agg(v, ' ' ORDER BY start_date) FROM t_history;
SQL

createdb restored
pg_dump | quietly sql -d restored
expect "a restored history knows that a column came later" 'a|b' sql -d restored \
  -c "UPDATE t SET v = 'b', added = 'b'" -c "DO 'BEGIN PERFORM zipper_restore(''t'', early) FROM marks; END'" \
  -c 'SELECT v, added FROM t'

[[ $(sql -c "SELECT count(*) FROM pg_available_extensions WHERE name = 'postgres_fdw'") == 1 ]] || exit 0
quietly sql <<SQL
CREATE EXTENSION postgres_fdw;
CREATE SERVER itself FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$PGHOST', port '$PGPORT', dbname '$PGDATABASE');
CREATE USER MAPPING FOR CURRENT_USER SERVER itself;
CREATE TABLE archive (k int);
CREATE FOREIGN TABLE remote (k int) SERVER itself OPTIONS (table_name 'archive');
CREATE FUNCTION archive() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO remote VALUES (NEW.k); RETURN NULL; END';
CREATE TRIGGER archive AFTER INSERT ON t_history FOR EACH ROW EXECUTE FUNCTION archive();
SQL
expect "a trigger on a history cannot begin a remote transaction during the commit" 0A000 \
  sqlstate -c "INSERT INTO t VALUES (4, 'a')"
