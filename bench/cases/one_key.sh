# A query for one key must not slow down with the table.

script views <<'SQL'
SELECT zipper_create_views('h');
SQL
script ask_often <<'SQL'
SELECT format(:'query', n) FROM generate_series(1, :times) n \gexec
SQL

# by_size TITLE QUERY
by_size() {
  work "$1, 200 times" read_only=true setup=views times=200 "query=$2" "expect=SELECT count(*) = 1 FROM (${2/\%s/7}) found"
  method "zipper, among $((keys * 3)) versions" - tracked ask_often
  method 'zipper, among 3000 versions' cost:1.5 few ask_often
  measure
}

script few <<'SQL'
-- Parent: tracked
CREATE TABLE few AS SELECT * FROM h WHERE id <= 1000;
DROP TABLE h;
ALTER TABLE few RENAME TO h;
SELECT zipper_track('h', 'id', current_column => 'is_current');
SQL

by_size 'One key of the daily view on one day' "SELECT * FROM h_daily WHERE id = %s AND as_of = '2021-06-01'"
by_size 'One key of zipper_asof(date)' "SELECT * FROM zipper_asof(date '2021-06-01') WHERE data ->> 'id' = '%s'"
