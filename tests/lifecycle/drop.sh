#!/usr/bin/env bash
# A table that goes leaves nothing behind, and nor does the extension.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
load_fixture
createdb --template=postgres without_zipper
createdb unused
sql -d unused -c 'CREATE EXTENSION zipper'

# Less the psql commands, which hold a random key, and the number of the last load.
dump() { pg_dump "$1" | grep -v '^[\]\|setval'; }

quietly sql <<'SQL'
DROP TABLE "Sales"."Customer", customer_extract, stock, stock_extract, sale, price;
DROP TYPE region;
DROP SCHEMA "Sales", app CASCADE;
SQL
expect "dropped tables leave nothing in a dump" "$(dump unused)" dump postgres

# No event trigger fires when a connection's temporary tables go.
cd "$SERVER_TMP"
quietly sql <<'SQL'
CREATE TEMP TABLE scratch (k int, v int);
SELECT zipper_track('scratch', 'k');
CREATE TEMP TABLE extract AS SELECT 1 AS k, 1 AS v;
SELECT zipper_merge('scratch', 'extract', day) FROM unnest('{2020-06-01, 2020-06-02}'::date[]) day;
\! pg_dump --file=during.sql
SQL
pg_dump --file=afterwards.sql
for moment in during afterwards; do
  createdb "$moment"
  quietly sql -d "$moment" -f "$moment.sql"
  expect "a temporary table is not in the dump taken $moment" "$(dump unused)" dump "$moment"
done

rows='SELECT * FROM stock ORDER BY 1, 2, start_date; SELECT * FROM app.account_history ORDER BY id, start_date'
before=$(sql -d without_zipper -c "$rows")
quietly sql -d without_zipper -c 'DROP EXTENSION zipper CASCADE'
expect "dropping the extension keeps every version" "$before" sql -d without_zipper -c "$rows"
expect "the tables are then ordinary ones" $'1\n0' sql -d without_zipper \
  -c 'UPDATE app.account SET id = 7 WHERE id = 1 RETURNING 1' -c 'TRUNCATE stock' -c 'SELECT count(*) FROM stock'
