#!/usr/bin/env bash
# The event triggers run no query for a table that zipper does not know.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
createdb without
quietly sql -c 'CREATE EXTENSION zipper' -c 'CREATE TABLE tracked (id int PRIMARY KEY)' -c "SELECT zipper_track('tracked')"

# count_plans DATABASE: how many queries the commands on standard input have the server plan.
count_plans() {
  PGOPTIONS='-c client_min_messages=log -c debug_print_plan=on' sql -d "$1" 2>&1 | { grep -c 'LOG:  plan:' || true; }
}
commands='CREATE TABLE plain (id int PRIMARY KEY, v text, w int);
CREATE TABLE parent (id int REFERENCES plain) PARTITION BY LIST (id);
CREATE TABLE part PARTITION OF parent DEFAULT;
CREATE TABLE copy (LIKE plain INCLUDING ALL);
CREATE INDEX by_v ON plain (v);
CREATE STATISTICS both_columns ON v, w FROM plain;
CREATE VIEW shown AS SELECT id FROM plain;
GRANT SELECT ON plain TO PUBLIC;
ALTER TABLE plain ADD x int, ALTER w TYPE bigint, ENABLE ROW LEVEL SECURITY, OWNER TO CURRENT_USER;
ALTER TABLE plain RENAME x TO y;
ALTER TABLE plain DROP y;
ALTER TABLE parent DETACH PARTITION part;
ALTER TABLE copy RENAME TO other;
DROP STATISTICS both_columns;
DROP INDEX by_v;
DROP VIEW shown;
DROP TABLE plain, parent, part, other;'
expect "a plain table's DDL plans as many queries as without zipper" "$(count_plans without <<<"$commands")" \
  count_plans postgres <<<"$commands"
(($(count_plans postgres <<<'DROP TABLE tracked') > 0)) || die "failed: the queries of the event triggers are counted"
