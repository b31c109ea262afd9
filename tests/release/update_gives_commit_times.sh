#!/usr/bin/env bash
# Older histories get one time for each transaction, after the update and after a restore of their dump.
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE a (k int PRIMARY KEY, v text);
CREATE TABLE b (k int PRIMARY KEY, v text) PARTITION BY LIST (k);
CREATE TABLE b0 PARTITION OF b DEFAULT;
INSERT INTO a VALUES (1, 'old');
SELECT zipper_follow('a'), zipper_follow('b');
ALTER TABLE a ENABLE ALWAYS TRIGGER zipper_follow;
SQL
pg_dump >old.sql
install_new_files
quietly sql -c 'ALTER EXTENSION zipper UPDATE'
createdb restored
quietly sql -d restored -f old.sql

for database in "$PGDATABASE" restored; do
  expect "in $database, the triggers queue their rows, and fire as they did" $'a|A|t\nb|O|t\nb0|O|t' sql -d "$database" -c \
    "SELECT tgrelid::regclass::text, tgenabled, tgqual IS NOT NULL FROM pg_trigger WHERE tgname = 'zipper_follow' ORDER BY 1"
  expect "in $database, a transaction's versions start at its commit" $'t\nversion' sql -d "$database" <<'SQL'
BEGIN;
UPDATE a SET v = 'new';
INSERT INTO b VALUES (1, 'new');
SELECT clock_timestamp() AS last_statement \gset
COMMIT;
SELECT start_date > :'last_statement' FROM a_history JOIN b_history USING (v, start_date);
SELECT DISTINCT on_alter FROM zipper_tables;
SQL
done
