# What a journal costs, and what undo and the feed cost.

script journaled <<'SQL'
SELECT zipper_track('h', journal => true);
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
SELECT zipper_track('h', journal => true);
SELECT zipper_merge('h', 'inc_large', '2023-01-02') WHERE :after_large;
CREATE TABLE position AS SELECT max(seq) AS seq FROM zipper_feed('h');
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

script journal_size <<'SQL'
SELECT zipper_track('h', journal => true) \gset
CREATE VIEW same AS SELECT id, registered, tier, name, email, mobile, balance FROM h WHERE is_current;
CREATE FUNCTION journal_bytes() RETURNS numeric
RETURN (SELECT coalesce(sum(pg_column_size(records)), 0) FROM zipper_internal.record_store WHERE kind = 's');
SELECT inserted + updated + deleted AS changes FROM zipper_merge('h', 'snap', '2023-01-02', 'snapshot') \gset
SELECT journal_bytes() AS bytes \gset
SELECT unchanged FROM zipper_merge('h', 'same', '2023-01-03', 'snapshot') \gset
SELECT format('A snapshot adds %s bytes to the journal for each change. One of %s unchanged rows adds %s bytes in all.',
              round(:bytes / :changes), :unchanged, journal_bytes() - :bytes);
SQL

work 'Snapshot with a journal, 1% changed' "${snapshot[@]}" since=0.2.0
method 'zipper, with a journal' - tracked merge setup=journaled
method 'zipper, without' cost:1.25 tracked merge
measure

work "Single-row INSERTs from 8 clients with a journal, $((keys / 25)) transactions" elsewhere=true since=0.2.0 \
  "expect=SELECT count(*) = 8 * $((keys / 200)) FROM h WHERE start_date = '2023-01-02'"
method 'zipper, with a journal' - tracked eight_clients setup=journaled
method 'zipper, without' cost:1.5 tracked eight_clients
measure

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

note tracked journal_size
