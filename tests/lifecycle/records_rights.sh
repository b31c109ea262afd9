#!/usr/bin/env bash
# Records show no role more than it may read in their table, whatever was granted on all tables, and the database's owner
# can still dump and restore them.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
sql -c 'CREATE ROLE owner LOGIN' -c 'CREATE ROLE reader LOGIN' -c 'CREATE DATABASE shop OWNER owner'
export PGDATABASE=shop
quietly sql <<'SQL'
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO reader, PUBLIC;
CREATE EXTENSION zipper;
ALTER DEFAULT PRIVILEGES REVOKE ALL ON TABLES FROM reader, PUBLIC;
SQL
# Each table's name is in its keys and values, and so in each kind of record.
quietly sql -U owner <<'SQL'
CREATE PROCEDURE fill(name text) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('CREATE TABLE %I (k text, v text, n int, start_date date, end_date date)', name);
  EXECUTE format('INSERT INTO %I SELECT $1, $1, 1, ''2020-01-01'', ''9999-12-31'' FROM generate_series(1, 2)', name) USING 'in_' || name;
  PERFORM zipper_track(name, 'k', journal => true, sequence => 'n', repair => true);
  CREATE TEMPORARY TABLE s AS SELECT 'in_' || name AS k, 'in_' || name AS v, n FROM unnest('{2, bad}'::text[]) n;
  PERFORM zipper_merge(name, 's', '2020-01-09', max_rejected => 1);
  DROP TABLE s;
END $$;
CALL fill('open'); CALL fill('closed'); CALL fill('by_column'); CALL fill('by_row');
DROP PROCEDURE fill;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;
REVOKE SELECT ON closed, by_column FROM reader;
GRANT SELECT (n) ON by_column TO reader;
ALTER TABLE by_row ENABLE ROW LEVEL SECURITY;
SQL

# seen_by ROLE: the tables whose values it finds in any relation of the database, or in the records that it could dump.
seen_by() {
  sql -U "$1" <<'SQL' | { grep -oE 'in_(open|closed|by_column|by_row)' || true; } | LC_ALL=C sort -u | xargs
SELECT format('SELECT whole::text FROM %s whole', oid::regclass) FROM pg_class
WHERE relkind IN ('r', 'v') AND has_table_privilege(oid, 'SELECT')
  AND (relnamespace IN ('public'::regnamespace, 'zipper_internal'::regnamespace) OR relname = 'pg_stats') \gexec
SELECT * FROM zipper_internal.dump_records();
SQL
}
everything='in_by_column in_by_row in_closed in_open'
sql -c ANALYZE
expect "default privileges open no records" in_open seen_by reader
expect "nor the streams" 42501 sqlstate -U reader -c 'TABLE zipper_internal.stream_store'
expect "which cannot be removed through their view" 55000 sqlstate -U reader -c 'DELETE FROM zipper_streams'
sql -c 'GRANT ALL ON ALL TABLES IN SCHEMA zipper_internal TO reader' -c 'GRANT ALL ON ALL FUNCTIONS IN SCHEMA zipper_internal TO reader'
expect "nor does a grant on all of zipper's tables" in_open seen_by reader
expect "which lets no one remove records either" 0 sql -U reader -c \
  'WITH gone AS (DELETE FROM zipper_internal.record_store RETURNING 1) SELECT count(*) FROM gone'
sql -c 'REVOKE ALL ON ALL TABLES IN SCHEMA zipper_internal FROM reader' -c 'GRANT pg_read_all_data TO reader'
expect "a role that may read all data is still kept from rows with row security" 'in_by_column in_closed in_open' seen_by reader
expect "the owner sees all" "$everything" seen_by owner

report() {
  sql -U owner "$@" <<'SQL'
SELECT relation, (SELECT count(*) FROM zipper_journal(relation)), (SELECT count(*) FROM zipper_rejects(relation))
FROM zipper_tables ORDER BY relation::text;
BEGIN;
INSERT INTO closed VALUES ('in_closed', 'late', 1, '2020-01-05') RETURNING end_date;
SELECT removed FROM zipper_erase('closed', '{"k": "in_closed"}');
SELECT count(*) FROM closed_rejected;
SQL
}
sql -c 'CREATE DATABASE restored OWNER owner'
sql -d restored -c 'CREATE EXTENSION zipper'
pg_dump -U owner | quietly sql -U owner -d restored
expect "the owner's dump and restore keep the records" "$(report)" report -d restored
sql -c 'REVOKE pg_read_all_data FROM reader'
PGDATABASE=restored expect "and the rights" in_open seen_by reader
