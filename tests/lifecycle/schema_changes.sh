#!/usr/bin/env bash
# Settings and what a table has seen outlast changes to its definition, and a dump that is taken after them.
# shellcheck source=tests/lifecycle/lib/checks.sh
source "$(dirname "$0")/lib/checks.sh"

new_server main
load_fixture
sql <<'SQL'
CREATE SCHEMA elsewhere;
ALTER TABLE price RENAME TO "List Price";
ALTER TABLE "List Price" RENAME sku TO "Article No";
ALTER TABLE "List Price" RENAME start_date TO since;
ALTER TABLE "List Price" RENAME end_date TO until;
ALTER TABLE "List Price" ALTER "Article No" TYPE text, ALTER cents TYPE numeric, ADD currency text DEFAULT 'EUR';
ALTER TABLE "List Price" SET SCHEMA elsewhere;
ALTER TABLE stock RENAME region TO area;
ALTER TYPE region RENAME TO area;
ALTER TABLE "Sales"."Customer" RENAME visits TO calls;
ALTER SCHEMA "Sales" RENAME TO selling;
ALTER TABLE app.account RENAME TO customer;
ALTER TABLE app.account_history SET SCHEMA elsewhere;
VACUUM FULL;
SQL
createdb restored
pg_dump | quietly sql -d restored

for database in postgres restored; do
  expect "in $database, a late row ends at a sighting from before the changes" 2020-06-05 sql -d "$database" -c "BEGIN;
    INSERT INTO elsewhere.\"List Price\" (\"Article No\", cents, since) VALUES ('1', 7, '2020-06-03') RETURNING until;
    ROLLBACK"
  for column in '"Article No"' since until; do
    expect "in $database, $column cannot be dropped" 2BP01 \
      sqlstate -d "$database" -c "ALTER TABLE elsewhere.\"List Price\" DROP $column CASCADE"
  done
  sql -d "$database" <<'SQL'
ALTER TABLE elsewhere."List Price" SET SCHEMA public;
ALTER TABLE "List Price" RENAME TO price;
ALTER TABLE price ALTER "Article No" TYPE int USING "Article No"::int, ALTER cents TYPE int, DROP currency;
ALTER TABLE price RENAME "Article No" TO sku;
ALTER TABLE price RENAME since TO start_date;
ALTER TABLE price RENAME until TO end_date;
ALTER TABLE stock RENAME area TO region;
ALTER TYPE area RENAME TO region;
ALTER SCHEMA selling RENAME TO "Sales";
ALTER TABLE "Sales"."Customer" RENAME calls TO visits;
ALTER TABLE app.customer RENAME TO account;
ALTER TABLE elsewhere.account_history SET SCHEMA app;
SQL
  expect_undisturbed "changing $database and changing it back" -d "$database"
done
