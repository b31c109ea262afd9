# An extract of every key whose rows have their own dates, after five daily ones. Each day 1% of the keys change.

script extracted <<'SQL'
-- Parent: empty
CREATE TABLE h (id int, balance int);
SELECT zipper_track('h', 'id');
SELECT format($$CREATE TABLE day%1$s AS SELECT k AS id, change AS balance, date '2022-12-31' + change AS updated_at
  FROM generate_series(1, %2$s) k, LATERAL (SELECT CASE WHEN k %% 100 <= %1$s THEN k %% 100 ELSE 0 END) _(change)$$, n, :keys)
FROM generate_series(1, 7) n \gexec
SELECT format($$SELECT zipper_merge('h', 'day%s', date_column => 'updated_at', missing_at => %L)$$, n, date '2022-12-31' + n)
FROM unnest('{1, 2, 3, 4, 6}'::int[]) n \gexec
SQL

script extract <<'SQL'
SELECT zipper_merge('h', ('day' || :day)::regclass, date_column => 'updated_at', :how => date '2022-12-31' + :day);
SQL

work "An extract of $keys keys dated by updated_at" since=0.3.0 how=missing_at day=7 \
  "expect=SELECT count(*) = $((keys / 100)) FROM h WHERE start_date = '2023-01-05'"
method 'zipper, missing_at' - extracted extract
method 'zipper, extracted_at' - extracted extract how=extracted_at
method 'zipper, the last one again' - extracted extract day=6
method 'zipper, a late one' - extracted extract day=5
measure
