#!/usr/bin/env bash
# Text in old records that no longer fits its type fails neither the update nor a restore, and only what needs it is refused.
# A user's code that runs while it is read has the table's owner's rights.
releases=0.2.0
# shellcheck source=tests/release/update/update.bash
source "$(dirname "$0")/update/update.bash"

new_database stale
quietly sql -d stale -U keeper <<'SQL'
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE FUNCTION is_owner() RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF current_setting('zipper_test.watch', true) = 'on' AND current_user <> 'keeper' THEN RAISE internal_error; END IF;
  RETURN true;
END $$;
CREATE DOMAIN watched AS int CHECK (is_owner());

CREATE TABLE by_value (k int, mood mood, numbers watched[]);
SELECT zipper_track('by_value', 'k', journal => true);
INSERT INTO by_value VALUES (1, 'sad', '{1}', '2020-06-01');
INSERT INTO by_value VALUES (2, 'glad', '{2}', '2020-06-01');
INSERT INTO by_value VALUES (3, 'sad', '{3}', '2020-06-01');
INSERT INTO by_value VALUES (3, 'glad', '{3}', '2020-06-01');

CREATE TABLE by_key (k mood, v text, rank int);
SELECT zipper_track('by_key', 'k', sequence => 'rank', journal => true);
INSERT INTO by_key VALUES ('sad', 'a', 1, '2020-06-01'), ('glad', 'a', 1, '2020-06-01');
INSERT INTO by_key VALUES ('sad', 'a', 2, '2020-06-05'), ('glad', 'a', 2, '2020-06-05');
ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';
SQL
dump stale stale.dump
install_new_files
PGOPTIONS='-c zipper_test.watch=on' update stale
restore stale.dump restored

load_of() { echo "(SELECT load_id FROM zipper_journal('$1') ORDER BY seq OFFSET $2 LIMIT 1)"; }
for database in stale restored; do
  on=(-d "$database" -U keeper)
  expect_refusal "$database: an undo that needs a lost value" 'no longer fits' "${on[@]}" \
    -c "SELECT zipper_undo('by_value', (SELECT max(load_id) FROM zipper_journal('by_value')))"
  expect "$database: one that does not" $'1\n1|blue\n3|glad' sql "${on[@]}" \
    -c "SELECT keys_changed FROM zipper_undo('by_value', $(load_of by_value 1))" -c 'SELECT k, mood FROM by_value ORDER BY k'
  expect "$database: one that only takes the row away" $'1\n3|glad' sql "${on[@]}" \
    -c "SELECT keys_changed FROM zipper_undo('by_value', $(load_of by_value 0))" -c 'SELECT k, mood FROM by_value'
  expect_refusal "$database: an undo that needs a lost key" 'no longer fits' "${on[@]}" -c "SELECT zipper_undo('by_key', $(load_of by_key 1))"
  expect "$database: the other key keeps its evidence" 2020-06-04 sql "${on[@]}" \
    -c "INSERT INTO by_key VALUES ('glad', 'late', 1, '2020-06-03')" -c "SELECT end_date FROM by_key WHERE v = 'late'"
done

for record in "'evidence', '[]'" "'evidence', '{\"key_columns\": 1}'" "'secrets', '{}'" \
  "'journal_steps', '{\"load_id\": 1, \"part\": 1, \"layout\": 9999, \"kinds\": \"ki\", \"texts\": [\"1\"]}'"; do
  expect "a malformed record is refused: $record" 22023 sqlstate -d restored -U keeper \
    -c "INSERT INTO zipper_internal.records VALUES ('by_value', $record)"
done
