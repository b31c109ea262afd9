# What one time for each transaction costs a followed application. Compare releases with --against.

script bank <<'SQL'
-- Parent: empty
CREATE TABLE branches AS SELECT id, 0 AS balance, repeat(' ', 88) AS filler FROM generate_series(1, 10) id;
CREATE TABLE tellers AS SELECT id, 0 AS balance, repeat(' ', 84) AS filler FROM generate_series(1, 100) id;
CREATE TABLE accounts AS SELECT id, 0 AS balance, repeat(' ', 84) AS filler FROM generate_series(1, :keys) id;
CREATE TABLE bookings (teller int, branch int, account int, delta int, at timestamptz);
CREATE TABLE documents AS
SELECT id, 0 AS views, (SELECT string_agg(md5(id || ' ' || part), '') FROM generate_series(1, 625) part) AS body
FROM generate_series(1, :keys / 100) id;
SELECT format('ALTER TABLE %s ADD PRIMARY KEY (id)', name)
FROM unnest('{branches, tellers, accounts, documents}'::text[]) name \gexec
SQL

script follow_bank <<'SQL'
SELECT count(zipper_follow(name))
FROM unnest('{branches, tellers, accounts, documents}'::regclass[]) name \gset
SQL

shell_script tpcb <<'SH'
pgbench -n -M prepared --random-seed=1 -t $((keys / 10)) -D keys="$keys" -f - >/dev/null <<'SQL'
\set account random(1, :keys)
\set teller random(1, 100)
\set branch random(1, 10)
\set delta random(1, 5000)
BEGIN;
UPDATE accounts SET balance = balance + :delta WHERE id = :account;
SELECT balance FROM accounts WHERE id = :account;
UPDATE tellers SET balance = balance + :delta WHERE id = :teller;
UPDATE branches SET balance = balance + :delta WHERE id = :branch;
INSERT INTO bookings VALUES (:teller, :branch, :account, :delta, now());
COMMIT;
SQL
SH

work "TPC-B in pgbench, $((keys / 50)) transactions" keys=$((keys / 5)) elsewhere=true
method zipper_follow - bank tpcb setup=follow_bank \
  "expect=SELECT sum(balance) = (SELECT sum(delta) FROM bookings) FROM branches_history WHERE end_date > '9000-01-01'"
method 'no history' - bank tpcb 'expect=SELECT sum(balance) = (SELECT sum(delta) FROM bookings) FROM branches'
measure

script view_documents <<<'UPDATE documents SET views = views + 1'

work "UPDATE of $((keys / 500)) rows beside an unchanged value of 20 kB" keys=$((keys / 5))
method zipper_follow - bank view_documents setup=follow_bank \
  'expect=SELECT count(*) = 2 * (SELECT count(*) FROM documents) FROM documents_history'
method 'no history' - bank view_documents 'expect=SELECT bool_and(views = 1) FROM documents'
measure

script copies_written <<'SQL'
SELECT count(zipper_follow('documents')) \gset
SELECT pg_current_wal_insert_lsn() AS before \gset
UPDATE documents SET views = views + 1;
SELECT format('Its WAL is %s times the size of those values.',
              round((pg_current_wal_insert_lsn() - :'before') / sum(length(body)), 2)) FROM documents;
SQL
note bank copies_written
