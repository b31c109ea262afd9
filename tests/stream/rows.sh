#!/usr/bin/env bash
# Whatever the log says of rows, it ends up in the history: with its commit's time, its actor, and no gap.
# shellcheck source=tests/stream/pair.bash
source "$(dirname "$0")/pair.bash"
start_pair -c track_commit_timestamp=on -c max_prepared_transactions=1

as_admin -c 'CREATE EXTENSION citext' -c 'CREATE EXTENSION hstore' \
  -c "ALTER ROLE app SET DateStyle = 'SQL, DMY'" -c 'ALTER ROLE app SET extra_float_digits = -5' \
  -c "ALTER ROLE app SET IntervalStyle = 'sql_standard'" -c "ALTER ROLE app SET bytea_output = 'escape'"
on_source <<'SQL'
CREATE FUNCTION big(text) RETURNS text LANGUAGE sql RETURN repeat($1, 2500);
CREATE TABLE users (id int PRIMARY KEY, city text, secret text, seen int, start_date date);
INSERT INTO users VALUES (1, 'Oslo', 'hunter2', 0), (2, 'Bern', 'hunter2', 0);
CREATE TABLE docs (id int PRIMARY KEY, n int, body text);
CREATE TABLE full_docs (id int PRIMARY KEY, n int, body text);
CREATE TABLE long_keys (id text PRIMARY KEY, n int);
ALTER TABLE docs ALTER body SET STORAGE external;
ALTER TABLE full_docs ALTER body SET STORAGE external, REPLICA IDENTITY FULL;
ALTER TABLE long_keys ALTER id SET STORAGE external;
INSERT INTO docs VALUES (1, 0, big('a'));
INSERT INTO full_docs VALUES (1, 0, big('a'));
INSERT INTO long_keys VALUES (big('k'), 0);
CREATE TABLE emptied (id int PRIMARY KEY, n int);
INSERT INTO emptied VALUES (1, 0), (2, 0);
CREATE TABLE parts (id int PRIMARY KEY, city text) PARTITION BY RANGE (id);
CREATE TABLE parts_low PARTITION OF parts FOR VALUES FROM (0) TO (10);
CREATE TABLE parts_high (city text, id int NOT NULL);
ALTER TABLE parts ATTACH PARTITION parts_high FOR VALUES FROM (10) TO (20);
INSERT INTO parts VALUES (1, 'Oslo');
CREATE TABLE by_index (code text NOT NULL UNIQUE, n int);
ALTER TABLE by_index REPLICA IDENTITY FULL;
CREATE TABLE computed (id int PRIMARY KEY, n int, twice int GENERATED ALWAYS AS (2 * n) STORED);
ALTER TABLE computed REPLICA IDENTITY FULL;
INSERT INTO computed VALUES (1, 1);
CREATE TABLE parent (id int PRIMARY KEY);
CREATE TABLE child () INHERITS (parent);
INSERT INTO child VALUES (1);
CREATE TABLE "Odd ""Name" ("The Key" int PRIMARY KEY, "a,b" text);

CREATE TYPE mood AS ENUM ('glad', 'so so');
CREATE TYPE point2 AS (x int, y text);
CREATE DOMAIN amount AS numeric(8, 2) CHECK (VALUE > 0);
CREATE DOMAIN price AS amount;
CREATE TABLE typed (id citext PRIMARY KEY, mood mood, moods mood[], p point2, h hstore, price price, prices price[],
  day date, span interval, real8 float8, bytes bytea, doc json, which regclass, code char(3));
INSERT INTO typed VALUES ('Copied', 'so so', '{glad,"so so"}', (1, 'a b'), 'a=>1', 9.5, '{1.25}', '2020-02-01',
  '-1 day 2 hours', 0.1::float8 + 0.2, '\x00ff', '{"b":  1}', 'users', 'x');
SQL
init s --schema public --audit --exclude users.secret --ignore users.seen --key by_index=code

on_source <<'SQL'
BEGIN;
SELECT FROM pg_logical_emit_message(true, 'zipper', '{"actor": "ann", "note": "moved"}');
UPDATE users SET city = 'Rome' WHERE id = 1;
UPDATE users SET city = 'Lima' WHERE id = 1;
SAVEPOINT doubt;
SELECT FROM pg_logical_emit_message(true, 'zipper', '{"actor": "nobody"}');
ROLLBACK TO doubt;
SELECT FROM pg_logical_emit_message(false, 'zipper', '{"actor": "nobody"}');
SELECT FROM pg_logical_emit_message(true, 'zipper', 'no JSON');
SELECT FROM pg_logical_emit_message(true, 'zipper', '{"actor": "a\u0000"}');
SELECT FROM pg_logical_emit_message(true, 'zipper', '\xff'::bytea);
UPDATE parts SET id = 11;
SELECT FROM pg_logical_emit_message(true, 'zipper', '{"actor": "bob"}');
DELETE FROM users WHERE id = 2;
COMMIT;
SQL
moved=$(on_source -c "SET DateStyle = ISO" -c 'SELECT pg_xact_commit_timestamp(xmin) FROM users')
copied=$(sql -c "SELECT complete_until FROM zipper_streams")

on_source <<'SQL'
UPDATE users SET seen = 5;
UPDATE users SET secret = 'other';
UPDATE parts SET city = 'Bern';
UPDATE docs SET n = 1;
UPDATE docs SET id = 2;
UPDATE docs SET id = 3;
BEGIN; INSERT INTO docs VALUES (7, 0, big('b')); UPDATE docs SET n = 1, id = 8 WHERE id = 7; COMMIT;
UPDATE full_docs SET n = 1, id = 2;
UPDATE long_keys SET n = 1;
BEGIN; TRUNCATE emptied; INSERT INTO emptied VALUES (1, 0), (3, 0); COMMIT;
INSERT INTO by_index VALUES ('a', 1);
UPDATE by_index SET code = 'b';
UPDATE computed SET n = 2;
INSERT INTO parent VALUES (2);
UPDATE child SET id = 3;
INSERT INTO "Odd ""Name" VALUES (1, E'tab\t\\N ü');
INSERT INTO typed SELECT 'Sent', mood, moods, p, h, price, prices, day, span, real8, bytes, doc, which, code FROM typed;
BEGIN; INSERT INTO emptied VALUES (4, 0); PREPARE TRANSACTION 'later';
SQL
catch_up
on_source -c 'UPDATE docs SET id = id + 1'
prepared=$(on_source -c 'SET DateStyle = ISO' -c 'SELECT clock_timestamp()')
on_source -c "COMMIT PREPARED 'later'"
catch_up

expect 'a transaction makes one version; ignored and excluded columns make none' \
  '(1,Oslo,0) (1,Lima,5)* (2,Bern,0)' sql -c "
  SELECT string_agg((id, city, seen)::text || CASE WHEN end_date > '9000-01-01' THEN '*' ELSE '' END, ' '
                    ORDER BY id, zipper_start_date) FROM s.users_history"
expect 'the view has the columns that are kept' '1|Lima|5|' sql -c 'TABLE s.users'
expect 'a transaction has its commit time, and its actors' 't|ann, bob|moved|{s.parts,s.users}|1|1|2' sql -c "
  SELECT at = '$moved', actor, note, relations, inserted, updated, deleted FROM zipper_transactions('$copied') LIMIT 1"
expect 'an actor signs the changes after its message' $'1|keeper|ann\n1|ann|\n2|keeper|bob' \
  sql -c 'SELECT id, opened_by, closed_by FROM s.users_history ORDER BY id, zipper_start_date'
expect 'a transaction without a message has no actor' 0 \
  sql -c "SELECT count(opened_by) FROM s.docs_history WHERE start_date > '$copied'"
expect 'zipper_history takes the view' 2 sql -c "SELECT count(*) FROM zipper_history('s.users', '{\"id\": 1}')"
expect 'the views travel' 'Oslo Bern|1' at "$copied" "SELECT string_agg(city, ' ' ORDER BY id), (SELECT id FROM s.parts) FROM s.users"
beyond() { at "$(sql -c 'SELECT now()')" 'TABLE s.users' 2>&1 | grep -c 'is complete only until'; }
expect 'travel beyond the stream gives a warning' 1 beyond

expect 'a large value that is left out follows its row through changes of key' \
  '(1,0,aa) (1,1,aa) (2,1,aa) (3,1,aa) (4,1,aa)* (8,1,bb) (9,1,bb)*' versions docs 'id, n, substr(body, 2499)'
expect 'so it does with the whole row as identity' '(1,0,2500) (2,1,2500)*' versions full_docs 'id, n, length(body)'
expect 'a large key stays the key' '(2500,0) (2500,1)*' versions long_keys 'length(id), n'
expect 'a truncation closes all but what is put back' '(1,0)* (2,0) (3,0)* (4,0)*' versions emptied 'id, n'
expect 'a prepared transaction is dated at its commit' t sql -c "SELECT start_date > '$prepared' FROM s.emptied_history WHERE id = 4"
expect 'rows move between partitions' '(1,Oslo) (11,Oslo) (11,Bern)*' versions parts 'id, city'
expect '--key names a unique index' '(a,1) (b,1)*' versions by_index 'code, n'
expect "a table's heirs are not its rows" '(2)*' versions parent id
expect 'names and text come through' $'1|tab\t\\N ü' sql -c 'TABLE s."Odd ""Name"'
expect 'a generated column is kept if the log has it' "$( (($(source_version) >= 18)) && echo '1|2|4' || echo '1|2')" \
  sql -c 'TABLE s.computed'
values='|so so|{glad,"so so"}|(1,"a b")|"a"=>"1"|9.50|{1.25}|2020-02-01|-1 days -02:00:00|0.30000000000000004|\x00ff|{"b":  1}|public.users|x  '
expect "values are the source's, whatever its settings" "Copied$values"$'\n'"Sent$values" sql -c 'TABLE s.typed ORDER BY id'
expect 'built-in types are kept, and others become text' \
  'text text text[] text text numeric(8,2) numeric(8,2)[] date interval double precision bytea json text character(3)' \
  sql -c "SELECT string_agg(format_type(atttypid, atttypmod), ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 's.typed'::regclass"

# A replication origin gives a commit any time.
commit_at() {
  as_admin -c "SELECT FROM pg_replication_origin_session_setup('clock')" -c BEGIN \
    -c "SELECT FROM pg_replication_origin_xact_setup('0/1', now() + '$1')" -c "$2" -c COMMIT
}
as_admin -c "SELECT FROM pg_replication_origin_create('clock')"
commit_at '-1 hour' 'UPDATE by_index SET n = 2'
commit_at '10 years' 'UPDATE by_index SET n = 3'
on_source -c 'UPDATE by_index SET n = 4'
catch_up
expect 'the order of the log outranks the clock' '(a,1) (b,1) (b,2) (b,3) (b,4)*' versions by_index 'code, n'

expect 'none of this is a gap, a load, a journal or a fault' '0|1|f|0' sql -c "
  SELECT sum((SELECT count(*) FROM zipper_gaps(relation))), max((SELECT count(*) FROM zipper_loads(relation))),
    bool_or(journal), sum((SELECT count(*) FROM zipper_check(relation))) FROM zipper_tables"
expect_equal 'the histories equal the source'

for write in 'INSERT INTO s.emptied_history VALUES (9, 9)' 'UPDATE s.emptied SET n = 1' 'DELETE FROM s.emptied_history' \
  'TRUNCATE s.emptied_history' "SELECT zipper_merge('s.emptied_history', 's.emptied')" \
  "SELECT zipper_rollback('s.emptied_history', '$copied')" "SELECT zipper_untrack('s.emptied_history')" \
  "SELECT zipper_restore('s.emptied_history', '$copied')" \
  "SELECT zipper_compact('s.emptied_history')"; do
  expect "a streamed history refuses: $write" 55000 sqlstate -c "$write"
done
sql -c 'CREATE TABLE local (id int PRIMARY KEY, n int)'
for change in "zipper_track('s.emptied_history', journal => true)" "zipper_track('s.emptied_history', sequence => 'n')" \
  "zipper_track('s.emptied_history', horizon => '1 day')" "zipper_follow('local', history => 's.emptied_history')"; do
  expect "and $change" 0A000 sqlstate -c "SELECT $change"
done
quietly sql -c "SELECT zipper_erase('s.docs', '{\"id\": 4}')" -c "SELECT zipper_prune('s.by_index', now())"
expect 'it can be pruned' '(b,4)*' versions by_index 'code, n'
on_source -c 'UPDATE docs SET n = 2 WHERE id = 4'
catch_up
expect 'a large value that an erased key needs is copied again' '4|2|2500' sql -c 'SELECT id, n, length(body) FROM s.docs WHERE id = 4'
expect 'and the time without it is a gap' '1 closed, 0 open' gaps docs

for batch in 'X' 'I' 'S1234' 'S\000\000\000\000\000\000\000\000nnMnn' 'S\000\000\000\000\000\000\000\000nnIt\377\377\377\377'; do
  expect "the server refuses the batch $batch" 22P03 \
    sqlstate -c "SELECT zipper_internal.stream_changes('s.emptied_history', 'id, n', '$batch')"
done
