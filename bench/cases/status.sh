# zipper_status, against the one query that a person would write for its figures.

script status <<<"SELECT versions, current, keys AS found FROM zipper_status('h') \gset"
script by_hand <<'SQL'
SELECT count(*) AS versions, count(*) FILTER (WHERE end_date = '9999-12-31') AS current, count(DISTINCT id) AS found,
       min(start_date), max(CASE WHEN end_date = '9999-12-31' THEN start_date ELSE end_date + 1 END) FROM h \gset
SQL
script figures <<<"SELECT jsonb_build_object('figures', ARRAY[:versions, :current, :found]) AS checksum \\gset"

work "zipper_status of $((keys * 3)) versions" read_only=true check=figures
method zipper - tracked status
method 'one query' cost:1.5 tracked by_hand
measure
