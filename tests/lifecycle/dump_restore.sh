#!/usr/bin/env bash
# A database that was dumped and restored behaves as if it never had been.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
load_fixture

createdb plain
pg_dump | quietly sql -d plain
createdb twice
pg_dump plain | quietly sql -d twice --single-transaction
expect_undisturbed "a plain dump" -d plain
expect_undisturbed "a dump of a restored database" -d twice

createdb parallel
pg_dump --format=directory --jobs=2 --file="$SERVER_TMP/dump"
pg_restore --jobs=4 --exit-on-error --dbname=parallel "$SERVER_TMP/dump"
expect_undisturbed "a parallel restore" -d parallel

sql -c 'CREATE ROLE backup LOGIN IN ROLE pg_read_all_data'
createdb unprivileged
pg_dump --username=backup --inserts | quietly sql -d unprivileged
expect_undisturbed "a dump as INSERTs by a role that may only read" -d unprivileged

createdb data_only
pg_dump --schema-only | quietly sql -d data_only
pg_dump --data-only | quietly sql -d data_only
expect_undisturbed "a data-only restore into tracked and followed tables" -d data_only

createdb row_security
pg_dump --schema-only | quietly sql -d row_security
pg_dump --data-only --enable-row-security | quietly sql -d row_security
expect_undisturbed "a data-only restore that leaves row security on" -d row_security

createdb data_archive
pg_restore --schema-only --exit-on-error --dbname=data_archive "$SERVER_TMP/dump"
pg_restore --data-only --exit-on-error --dbname=data_archive "$SERVER_TMP/dump"
expect_undisturbed "a data-only restore from an archive" -d data_archive

# pg_restore cannot clean away any partitioned table that has a unique constraint.
sql -d parallel -c 'DROP TABLE stock'
# Protection does not stand in its way, as it drops the triggers first.
quietly sql -d parallel -c "SELECT zipper_track('price', protect => true)"
pg_restore --clean --if-exists --exit-on-error --dbname=parallel "$SERVER_TMP/dump"
expect_undisturbed "a restore over the old objects" -d parallel

createdb no_triggers
pg_dump --schema-only | quietly sql -d no_triggers
pg_dump --data-only --disable-triggers | quietly sql -d no_triggers
expect_undisturbed "a data-only restore with triggers disabled" -d no_triggers

# restore_tables DATABASE PG_DUMP_ARGUMENT...
restore_tables() {
  createdb "$1"
  sql -d "$1" -c 'CREATE EXTENSION zipper' -c 'CREATE SCHEMA "Sales"' -c 'CREATE SCHEMA app'
  pg_dump "${@:2}" | quietly sql -d "$1"
}

# expect_alike RULE DATABASE STATEMENTS: they give there what they give in the original.
expect_alike() { expect "$1" "$(sql -c "BEGIN; $3; ROLLBACK")" sql -d "$2" -c "$3"; }

restore_tables one_table --table='"Sales"."Customer"'
expect_alike "a dump of one table keeps its rows and settings" one_table "$(
  cat <<'SQL'
INSERT INTO "Sales"."Customer" ("Customer ID", city, visits, name, "Valid From")
VALUES ('ann', 'Paris', 1, 'Ann', '2020-06-09'), ('bob', 'Rome', 2, 'Robert', '2020-06-09');
SELECT * FROM "Sales"."Customer" ORDER BY "Customer ID", "Valid From";
SELECT * FROM zipper_tables WHERE relation = '"Sales"."Customer"'::regclass
SQL
)"

restore_tables pair --table='app.account*'
expect_alike "a dump of a followed table with its history keeps it followed" pair "
  UPDATE app.account SET plan = 'gold' WHERE id = 2;
  SELECT id, plan, end_date = '9999-12-31' FROM app.account_history ORDER BY id, start_date;
  SELECT * FROM zipper_tables WHERE follows IS NOT NULL"

# Each of the two has a trigger that names the other, and psql passes over that one.
for table in account account_history; do
  createdb "$table"
  sql -d "$table" -c 'CREATE EXTENSION zipper' -c 'CREATE SCHEMA app'
  expect "a dump of $table alone lacks only the link" 42P01 sqlstate -d "$table" -v ON_ERROR_STOP=0 \
    -f <(pg_dump --table="app.$table")
done
expect_alike "a followed table that was restored alone takes writes" account \
  "UPDATE app.account SET plan = 'gold' WHERE id = 2; SELECT * FROM app.account ORDER BY id"
expect "it can be followed anew" $'app.account_history\n2' \
  sql -d account -c "SELECT zipper_follow('app.account')" -c 'SELECT count(*) FROM app.account_history'
expect_alike "a history that was restored alone is whole and tracked" account_history \
  "SELECT * FROM app.account_history ORDER BY id, start_date; SELECT * FROM zipper_check('app.account_history')"

createdb rows_alone
pg_dump --schema-only | quietly sql -d rows_alone
pg_dump --data-only --table='"Sales"."Customer"' | quietly sql -d rows_alone
late_row() {
  sql -d rows_alone 2>&1 <<'SQL' | head -n 1
INSERT INTO "Sales"."Customer" ("Customer ID", city, visits, name, "Valid From")
VALUES ('ann', 'Paris', 1, 'Ann', '2020-06-09')
SQL
}
expect "rows that were restored without their records say so" \
  "WARNING:  zipper's records of table \"Customer\" are missing" late_row
