# What a journal costs, and what undo and the feed cost.

script journaled <<'SQL'
SELECT zipper_track('h', journal => true);
SQL

script unjournaled <<'SQL'
SELECT zipper_track('h', journal => false);
SQL

script empty_table <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE h (LIKE snap);
SELECT zipper_track('h', 'id', current_column => 'is_current', journal => :journal);
SQL

script loaded_with_journal <<'SQL'
SELECT zipper_track('h', journal => true);
CREATE TABLE loaded AS SELECT * FROM zipper_merge('h', :'src', :'day');
SQL

script undo <<'SQL'
SELECT zipper_undo('h', load_id) FROM loaded;
SQL

# The reader has all but the last load, after a large one or none.
script behind_by_one <<'SQL'
SELECT zipper_track('h', journal => false), zipper_track('h', journal => true);
SELECT zipper_merge('h', 'inc_large', '2023-01-02') WHERE :after_large;
CREATE TABLE position AS SELECT coalesce(max(seq), 0) AS seq FROM zipper_feed('h');
INSERT INTO h (id, registered, tier, name, email, mobile, balance, start_date)
SELECT k, '2015-01-01', 1, 'A new name', 'a.new.name@mail.example.com', '13000000000', k, '2023-01-03'
FROM generate_series(1, 1000) k;
SQL

script feed <<'SQL'
CREATE TABLE fed AS SELECT * FROM zipper_feed('h', (TABLE position));
SQL

# Each client has its own keys, and each key comes once.
shell_script eight_clients <<'SH'
sed 's/permute(:n,/permute(:n * 8 + :client_id,/' work/single.pgbench >"$scratch/eight.pgbench"
pgbench -n -M prepared -c 8 -j 2 -t $((keys / 200)) -D keys="$keys" -D n=0 -f "$scratch/eight.pgbench" >/dev/null
SH

script first_size <<'SQL'
CREATE EXTENSION zipper;
CREATE TABLE h (LIKE snap);
SELECT zipper_track('h', 'id', journal => true) \gset
SELECT pg_total_relation_size('zipper_internal.record_store') AS before \gset
SELECT inserted FROM zipper_merge('h', 'snap', '2023-01-02', 'snapshot') \gset
SELECT format('The records of a first load add %s%% to the size of the table (target: at most 5%%).',
              round(100.0 * (pg_total_relation_size('zipper_internal.record_store') - :before) / pg_total_relation_size('h'), 2));
SQL

script journal_size <<'SQL'
SELECT zipper_track('h', journal => true) \gset
CREATE VIEW same AS SELECT id, registered, tier, name, email, mobile, balance FROM h WHERE is_current;
CREATE FUNCTION journal_bytes() RETURNS numeric
RETURN (SELECT coalesce(sum(pg_column_size(r.*)), 0) FROM zipper_internal.record_store r WHERE kind = 's');
SELECT journal_bytes() AS before \gset
SELECT inserted + updated + deleted AS changes FROM zipper_merge('h', 'snap', '2023-01-02', 'snapshot') \gset
SELECT journal_bytes() AS bytes \gset
SELECT unchanged FROM zipper_merge('h', 'same', '2023-01-03', 'snapshot') \gset
SELECT format('A snapshot adds %s bytes to the journal for each change. One of %s unchanged rows adds %s bytes in all.',
              round((:bytes - :before) / :changes), :unchanged, journal_bytes() - :bytes);
SQL

# Each key's current row again, one to a transaction. Compare it with release 0.2.0 by --against (target: at most 1.5).
script same_rows <<'SQL'
INSERT INTO h (id, name, start_date) SELECT -k, 'same', '2023-01-02' FROM generate_series(1, :keys / 50) k;
SQL

shell_script unchanged_rows <<'SH'
cat >"$scratch/unchanged.pgbench" <<SCRIPT
\set n :n + 1
INSERT INTO h (id, name, start_date) VALUES (0 - :n, 'same', $day);
SCRIPT
pgbench -n -M prepared -t $((keys / 50)) -D n=0 -f "$scratch/unchanged.pgbench" >/dev/null
SH

# The journal has so many loads that each change a hundredth of the keys.
script long_journal <<'SQL'
SELECT zipper_track('h', journal => false), zipper_track('h', journal => true);
CREATE TABLE asked AS SELECT now() AS at, id FROM h WHERE is_current LIMIT 200;
SELECT format('CREATE OR REPLACE TEMP VIEW part AS SELECT id, registered, tier, name, email, mobile, %s AS balance '
              'FROM snap WHERE id %% 100 = %1$s', n),
       format('SELECT zipper_merge(''h'', ''part'', %L)', date '2023-01-02' + n)
FROM generate_series(1, :loads) n \gexec
SQL

script known_keys <<'SQL'
CREATE TABLE found AS SELECT (SELECT count(*) FROM zipper_known(NULL::h, a.at) k WHERE k.id = a.id) AS versions FROM asked a;
SQL

script erase_keys <<'SQL'
CREATE TABLE found AS SELECT removed AS versions FROM asked, zipper_erase('h', jsonb_build_object('id', id));
SQL

work 'First load with a journal' "${snapshot[@]}" setup=empty_table since=0.2.0
method 'zipper, with a journal' - sources merge journal=true
method 'zipper, without' cost:1.15 sources merge journal=false
measure

work 'Snapshot with a journal, 1% changed' "${snapshot[@]}" since=0.2.0
method 'zipper, with a journal' - tracked merge setup=journaled
method 'zipper, without' cost:1.1 tracked merge setup=unjournaled
measure

work "Increment with a journal, $((keys / 10)) changes" "${large[@]}" since=0.2.0
method 'zipper, with a journal' - tracked merge setup=journaled
method 'zipper, without' cost:1.3 tracked merge setup=unjournaled
measure

work "Single-row INSERTs from 8 clients with a journal, $((keys / 25)) transactions" elsewhere=true since=0.2.0 \
  "expect=SELECT count(*) = 8 * $((keys / 200)) FROM h WHERE start_date = '2023-01-02'"
method 'zipper, with a journal' - tracked eight_clients setup=journaled
method 'zipper, without' cost:1.25 tracked eight_clients setup=unjournaled
measure

work "Unchanged single-row INSERTs, $((keys / 50)) transactions" elsewhere=true setup=same_rows \
  "expect=SELECT count(*) = $((keys / 50)) FROM h WHERE id < 0"
method 'zipper, dated' - tracked unchanged_rows "day='2023-01-03'"
method 'zipper, undated' - tracked unchanged_rows day=DEFAULT
measure

for asked in 'zipper_known:known_keys' 'zipper_erase:erase_keys'; do
  work "${asked%:*} of 200 keys, one by one" setup=long_journal since=0.3.0 'expect=SELECT min(versions) > 0 FROM found'
  method 'zipper, after 50 loads' - tracked "${asked#*:}" loads=50
  method 'zipper, after 5 loads' cost:2 tracked "${asked#*:}" loads=5
  measure
done

script hundredth <<'SQL'
-- Parent: tracked
CREATE TABLE inc_hundredth AS SELECT * FROM inc_large LIMIT :keys / 100;
ANALYZE inc_hundredth;
SQL

work "Undo of a load of $((keys / 100)) changes" src=inc_hundredth day=2023-01-02 full=false since=0.2.0
method 'zipper, the undo' - hundredth undo setup=loaded_with_journal \
  "expect=SELECT count(*) = 0 FROM h WHERE start_date = '2023-01-02'"
method 'zipper, the load' cost:3 hundredth merge setup=journaled \
  "expect=SELECT count(*) > 0 FROM h WHERE start_date = '2023-01-02'"
measure

work 'Feed of a load of 1,000 changes' setup=behind_by_one since=0.2.0 'expect=SELECT count(*) BETWEEN 1000 AND 2000 FROM fed'
method 'zipper, after a large load' - tracked feed after_large=true
method 'zipper, as the only load' cost:1.5 tracked feed after_large=false
measure

note sources first_size
note tracked journal_size
