#!/usr/bin/env bash
# The past of a database that does not have zipper. "scripts/demo --stream" runs this: $SHOP is the connection string of
# that database, and the PG* variables lead to another server, which has the extension.

psql "$SHOP" -c "CREATE TABLE users (id int PRIMARY KEY, name text, city text)"
psql "$SHOP" -c "INSERT INTO users VALUES (1, 'Ann', 'Oslo'), (2, 'Bob', 'Bern')"
psql "$SHOP" -c "SELECT count(*) AS zippers FROM pg_extension WHERE extname = 'zipper'"

psql -c "CREATE EXTENSION zipper"
zipper stream init shop --source "$SHOP" --table users --audit

# The application goes on as before. It may say who is writing.
psql "$SHOP" -c "UPDATE users SET city = 'Rome' WHERE id = 1"
morning=$(psql "$SHOP" -Atc "SELECT now()")
psql "$SHOP" -c "SELECT FROM pg_logical_emit_message(true, 'zipper', '{\"actor\": \"intern\"}'); DELETE FROM users"
psql "$SHOP" -c "TABLE users"

zipper stream run shop --once

psql -c "SELECT id, name, city, start_date, end_date, closed_by FROM shop.users_history ORDER BY id, start_date"
psql -c "SELECT at, actor, inserted, updated, deleted FROM zipper_transactions('-infinity')"
psql -c "SELECT FROM zipper_travel('$morning')" -c "SELECT * FROM shop.users ORDER BY id"
zipper stream verify shop
