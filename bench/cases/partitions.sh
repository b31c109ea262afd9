# New keys must not pay for the partitions of the past.

# One closed version in each of 400 days' partitions, and a current one for each key. Those are not in a default
# partition, as PostgreSQL checks each row that it sends there against the bounds of all others.
script by_end <<'SQL'
CREATE EXTENSION zipper;
SELECT CASE :'variant' WHEN 'none' THEN '' ELSE 'PARTITION BY RANGE (end_date)' END AS layout \gset
CREATE TABLE h (LIKE snap, start_date date, end_date date) :layout;
SELECT format('CREATE TABLE h_%s PARTITION OF h FOR VALUES FROM (%L) TO (%L)', n, day, day + 1)
FROM generate_series(0, 398) n, LATERAL (SELECT date '2021-01-01' + n) _(day) WHERE :'variant' <> 'none'
UNION ALL SELECT $$CREATE TABLE h_current PARTITION OF h FOR VALUES FROM ('2022-02-04') TO (MAXVALUE)$$
WHERE :'variant' <> 'none' \gexec
INSERT INTO h SELECT snap.*, start_date, end_date
FROM snap, LATERAL (SELECT date '2021-01-01' + dice(id, 4, 399)) _(day),
     LATERAL (VALUES (date '2020-01-01', day), (day + 2, '9999-12-31')) __(start_date, end_date);
SELECT zipper_track('h', 'id', current_column => 'is_current');
CREATE TABLE fresh AS SELECT id + 2 * :keys AS id, registered, tier, name, email, mobile, balance FROM inc_large;
SQL

script single_inserts <<'SQL'
\set ran `pgbench -n -M prepared -t $((:keys / 50)) -D keys=:keys -D n=0 -f :scratch/new_key.pgbench :DBNAME >/dev/null && echo true`
SELECT :'ran'::boolean;
SQL
sed 's/^\\set id 1 +/\\set id 2 * :keys +/' work/single.pgbench >"$scratch/new_key.pgbench"

# against_none TITLE SCRIPT [NAME=VALUE]...
against_none() {
  work "$1" src=fresh day=2023-01-02 full=false "${@:3}"
  method 'zipper, 400 partitions by end' - by_end:400 "$2"
  method 'zipper, no partitions' cost:2 by_end:none "$2"
  measure
}

against_none "Merge of $((keys / 10)) new keys" merge
against_none "INSERT of $((keys / 10)) new keys" insert
against_none "Single-row INSERTs of $((keys / 50)) new keys" single_inserts elsewhere=true
