#!/usr/bin/env bash
# A subscriber stays equal whatever a tracked table's columns, partitions and unique indexes are.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main -c wal_level=logical -c wal_retrieve_retry_interval=100ms
createdb subscriber
quietly sql <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE documents (id int, v json[]);
CREATE TABLE doubled (id int, v int, twice int GENERATED ALWAYS AS (v * 2) STORED);
CREATE TABLE widened (id int, v int);
CREATE TABLE whole (id int, v int) PARTITION BY LIST (id);
CREATE TABLE whole_1 PARTITION OF whole DEFAULT;
CREATE TABLE shapes (id int, v point) PARTITION BY LIST (id);
CREATE TABLE shapes_1 PARTITION OF shapes DEFAULT;
SELECT zipper_track(name, 'id', open_end => 'null')
FROM unnest('{documents, doubled, widened, whole, shapes}'::regclass[]) name;
ALTER TABLE widened ADD note json DEFAULT '{}';

CREATE TABLE nested (id int, v int) PARTITION BY LIST (id);
CREATE TABLE nested_1 PARTITION OF nested DEFAULT PARTITION BY HASH (id);
SELECT zipper_track('nested', 'id');
CREATE TABLE nested_2 PARTITION OF nested_1 FOR VALUES WITH (MODULUS 1, REMAINDER 0);

CREATE TYPE digit AS ENUM ('1');
CREATE TABLE parted (id digit, v int, start_date date, end_date date) PARTITION BY RANGE (end_date);
CREATE TABLE parted_1 PARTITION OF parted DEFAULT;
SELECT zipper_track('parted', 'id');

CREATE TABLE desks (id int PRIMARY KEY, v int);
CREATE TABLE rooms (id int PRIMARY KEY, v int, note text, sid serial UNIQUE);
CREATE TABLE visits (sid int PRIMARY KEY REFERENCES rooms (sid));
CREATE UNLOGGED TABLE seen (change text);
SELECT zipper_track('desks', journal => true), zipper_track('rooms', journal => true);
CREATE UNIQUE INDEX ON desks (v) WHERE end_date = '9999-12-31';
CREATE UNIQUE INDEX ON rooms (v) WHERE end_date = '9999-12-31';
ALTER TABLE rooms ADD EXCLUDE USING gist (int4range(v, v + 1) WITH &&, daterange(start_date, end_date, '[]') WITH &&);
CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS
  $$BEGIN INSERT INTO seen VALUES (concat(TG_OP, ' ', OLD.v, '>', NEW.v)); RETURN NULL; END$$;
CREATE TRIGGER watch AFTER INSERT OR UPDATE OF v OR DELETE ON rooms FOR EACH ROW EXECUTE FUNCTION see();
SQL
pg_dump --schema-only | quietly sql -d subscriber
quietly sql -c 'CREATE PUBLICATION everything FOR ALL TABLES WITH (publish_via_partition_root)' \
  -c "SELECT pg_create_logical_replication_slot('everything', 'pgoutput')"
quietly sql -d subscriber -c "CREATE SUBSCRIPTION everything CONNECTION 'host=$PGHOST port=$PGPORT user=$PGUSER dbname=postgres'
  PUBLICATION everything WITH (create_slot = false, copy_data = false, disable_on_error)"

await_subscriber() {
  local position
  position=$(sql -c "SELECT pg_logical_emit_message(true, 'test', '')")
  wait_until "SELECT NOT subenabled OR (SELECT replay_lsn >= '$position' FROM pg_stat_replication) FROM pg_subscription"
}

# expect_equal RULE TABLE...
expect_equal() {
  local table
  await_subscriber
  for table in "${@:2}"; do
    expect "$1: $table" "$(sql -c "TABLE $table ORDER BY id, start_date")" \
      sql -d subscriber -c "TABLE $table ORDER BY id, start_date"
  done
}

quietly sql <<'SQL'
INSERT INTO documents VALUES (1, '{1}', '2020-01-01'), (1, '{2}', '2020-01-05'), (1, '{3}', '2020-01-03');
INSERT INTO shapes VALUES (1, '1,1', '2020-01-01'), (1, '2,2', '2020-01-05'), (1, '3,3', '2020-01-03');
SELECT format('INSERT INTO %s (id, v, start_date) VALUES (1, 1, ''2020-01-01''), (1, 2, ''2020-01-05''), (1, 3, ''2020-01-03'')', name)
FROM unnest('{doubled, widened, whole, nested}'::text[]) name \gexec
SELECT zipper_retract(relation, '2020-01-03') FROM zipper_tables;
SQL
expect_equal "versions are found by the replica identity" documents doubled widened whole shapes nested

# on_both CALL: runs it with `t` as each of the two tables that have unique values.
on_both() { quietly sql -c "SELECT $1 FROM unnest('{desks, rooms}'::regclass[]) t"; }
rotate() { sql -c 'UPDATE plan SET v = v % 3 + 1'; }
sql -c "CREATE UNLOGGED TABLE plan AS SELECT n AS id, n AS v, string_agg(md5(part::text), '') AS note
  FROM generate_series(1, 3) n, generate_series(1, 200) part GROUP BY n"
on_both "zipper_merge(t, 'plan', '2020-01-01', extra_columns => 'skip')"
rotate
on_both "zipper_merge(t, 'plan', '2020-01-05', extra_columns => 'skip')"
expect_equal "a merge passes unique values round" desks rooms
rotate
sql -c 'TRUNCATE seen' -c 'INSERT INTO visits SELECT sid FROM rooms'
on_both "zipper_merge(t, 'plan', '2020-01-05', extra_columns => 'skip')"
expect_equal "a merge passes them round within a day" desks rooms
expect "triggers and foreign keys meet those as updates" $'UPDATE 1>2\nUPDATE 2>3\nUPDATE 3>1' sql -c 'TABLE seen ORDER BY 1'
sql -c 'DELETE FROM visits'
expect "the publisher has the last plan" "3 1 2" sql -c \
  "SELECT string_agg(v::text, ' ' ORDER BY id) FROM rooms r WHERE zipper_asof(r, current_date)"
on_both "zipper_undo(t, (SELECT max(load_id) FROM zipper_journal(t)))"
expect_equal "an undo passes them back" desks rooms
on_both "zipper_rollback(t, '2020-01-02')"
expect_equal "a rollback passes them back" desks rooms
sql -c 'UPDATE plan SET v = 1'
expect "a value that stays taken is refused" 23505 sqlstate \
  -c "SELECT zipper_merge('desks', 'plan', '2020-01-09', extra_columns => 'skip')"

# Replication carries no DDL, so both servers change the table. Only the publisher may convert its records.
records="SELECT kind, first, last, records::text FROM zipper_internal.record_store
  WHERE relation = 'desks'::regclass::oid AND mask >= 0 AND kind NOT IN ('c', 'C') ORDER BY 1, 2, 3, 4"
sql -c "INSERT INTO desks SELECT id, v, '2020-01-20' FROM desks"
for order in 'postgres subscriber' 'subscriber postgres'; do
  for change in 'ALTER id TYPE int USING id + 1' 'ADD w int DEFAULT 5' 'RENAME w TO x' 'DROP x'; do
    for database in $order; do
      await_subscriber
      quietly sql -d "$database" -c "ALTER TABLE desks $change"
    done
    await_subscriber
    expect "the records stay equal through $change, on ${order% *} first" "$(sql -c "$records")" sql -d subscriber -c "$records"
  done
done
# The key's hashes change, and its old type is gone from the subscriber before the publisher's changes arrive.
records=${records/desks/parted}
sql -c "INSERT INTO parted VALUES ('1', 1, '2020-01-01'), ('1', 1, '2020-01-02'), ('1', 2, '2020-01-03')"
await_subscriber
for database in subscriber postgres; do
  quietly sql -d "$database" -c 'ALTER TABLE parted ALTER id TYPE int USING id::text::int; DROP TYPE digit'
done
await_subscriber
expect "so do those of a partitioned table whose key gets another type" "$(sql -c "$records")" \
  sql -d subscriber -c "$records"
records=${records/parted/desks}
sql -c "INSERT INTO parted VALUES (1, 3, '2020-01-04')"
expect_equal "its partitions keep their replica identity" parted

quietly sql -c "SELECT zipper_erase('desks', '{\"id\": 3}')"
expect_equal "an erase reaches the subscriber" desks
expect "and its records" "$(sql -c "$records")" sql -d subscriber -c "$records"

# A cutover: the subscriber takes the writes, and the feed's reader goes on there.
position=$(sql -d subscriber -c "SELECT max(seq) FROM zipper_feed('desks')")
quietly sql -d subscriber -c "INSERT INTO desks (id, v) VALUES (1000, 1000)"
expect "seq goes on rising on a subscriber" 1 sql -d subscriber -c "SELECT count(*) FROM zipper_feed('desks', $position)"
