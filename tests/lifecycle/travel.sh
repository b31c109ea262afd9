#!/usr/bin/env bash
# pg_dump dumps a past time, a standby travels, and a prune by another session stops a traveller's prepared statement.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
quietly sql <<'SQL'
CREATE ROLE app;
ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON FUNCTIONS TO app;
CREATE EXTENSION zipper;
CREATE TABLE items (id int PRIMARY KEY, price int, twice int GENERATED ALWAYS AS (price * 2) STORED);
CREATE TABLE sales (id serial, part int, item int REFERENCES items, PRIMARY KEY (id, part)) PARTITION BY LIST (part);
CREATE TABLE sales_1 PARTITION OF sales FOR VALUES IN (1);
CREATE TABLE sales_2 PARTITION OF sales FOR VALUES IN (2);
SELECT zipper_follow('items'), zipper_follow('sales');
INSERT INTO items VALUES (1, 10), (2, 20);
INSERT INTO sales (part, item) VALUES (1, 1), (2, 2);
CREATE ROLE reporter LOGIN IN ROLE pg_read_all_data;
ALTER ROLE reporter SET session_preload_libraries = zipper;
SQL
expect 'default privileges give no role the right to travel' 42501 sqlstate -c 'SET ROLE app' -c 'SELECT zipper_travel(now())'

rows() { sql -c 'SELECT * FROM items i LEFT JOIN sales ON item = i.id ORDER BY 1' "$@"; }
dump() { pg_dump --data-only --schema public --exclude-table '*_history' "$@" | grep -Ev '^\\(un)?restrict' | sort; }
truth=$(rows)
dumped=$(dump)
inserts=$(dump --inserts)
at=$(sql -c "SELECT to_json(now()) #>> '{}'")
sql -c 'DELETE FROM sales WHERE part = 2; UPDATE sales SET part = 2; UPDATE items SET price = 0; INSERT INTO items VALUES (3)'

travelling() { PGOPTIONS="-c session_preload_libraries=zipper -c zipper.travel=$at" "$@"; }
expect 'a dump of a past time is the dump of that time' "$dumped" travelling dump
expect 'also with INSERT statements' "$inserts" travelling dump --inserts
travelling pg_dump --format directory --jobs 2 --file "$SERVER_TMP/past"
createdb past
pg_restore --dbname past "$SERVER_TMP/past"
expect 'a whole dump of a past time restores' "$truth" rows -d past

as_reporter() { PGOPTIONS="-c zipper.travel=$at" "$@" -U reporter; }
warns() { as_reporter rows 2>&1 | grep -c 'permission denied to set parameter'; }
expect 'a role without the right is told that it has not travelled' 1 warns
sql -c 'GRANT SET ON PARAMETER zipper.travel TO reporter'
expect 'a role with it dumps the past' "$dumped" as_reporter dump

fails() { "$@" 2>&1 >/dev/null | grep -o 'zipper.travel was set before zipper was loaded' || true; }
unloaded() { PGOPTIONS="-c zipper.travel=$at" "$@"; }
expect 'a dump fails if zipper is not loaded in time' 'zipper.travel was set before zipper was loaded' fails unloaded pg_dump
expect 'so does each read after something has loaded it' 55000 \
  unloaded sqlstate -c 'SELECT FROM zipper_tables' -c 'TABLE items'
expect 'and so does the first read of a history' 55000 unloaded sqlstate -c 'TABLE items_history'

server_create standby
rm -r "$(server_data standby)"
server_as_owner pg_basebackup --checkpoint fast --no-sync --write-recovery-conf --pgdata "$(server_data standby)"
server_start standby
expect 'a standby travels' "$truth" server_psql standby -c "SELECT FROM zipper_travel('$at')" \
  -c 'SELECT * FROM items i LEFT JOIN sales ON item = i.id ORDER BY 1'

expect 'a prune stops a plan that was made before it' 55000 sqlstate <<SQL
SELECT FROM zipper_travel('$at');
PREPARE total AS SELECT sum(price) FROM items;
EXECUTE total;
\\! psql -X -qAt -c "SELECT zipper_prune('items_history', now())"
EXECUTE total;
SQL
