# No writer may wait more than 200 ms for zipper_follow_concurrently, zipper_maintain, or a column that is added or
# dropped, on 2 million rows.

script unfollowed <<'SQL'
-- Parent: empty
CREATE TABLE busy AS SELECT id, 0 AS balance, md5(id::text) AS name FROM generate_series(1, 2 * :keys) id;
ALTER TABLE busy ADD PRIMARY KEY (id);
SQL

script with_old_versions <<'SQL'
-- Parent: unfollowed
SELECT zipper_follow('busy', retain => '0');
UPDATE busy SET balance = 1;
SQL

# The writers run until the call has ended. Each logs its transactions' times, in microseconds, in the third field.
cat >"$scratch/beside_writers.sh" <<'SH'
set -euo pipefail
cd "$(dirname "$0")"
rm -f wait.*
printf '\\set id random(1, %d)\nUPDATE busy SET balance = balance + 1 WHERE id = :id;\n' $((2 * $2)) >write.pgbench
while [[ ! -e wait.done ]]; do
  pgbench -n -c 2 -t 500 -f write.pgbench --log --log-prefix=wait.log "$1" >/dev/null
done &
started=$(date +%s%N)
psql -Xq -v ON_ERROR_STOP=1 -c "$3" "$1" || failed=true
took=$((($(date +%s%N) - started) / 1000000))
touch wait.done
wait $!
[[ ! -v failed && $(psql -XAt -c "SELECT count(*) FROM zipper_check('busy')" "$1") == 0 ]]
awk -v took="$took" '$3 > longest { longest = $3 }
  END { printf "took %d ms, and the slowest of %d writes beside it took %d ms (target: 200)", took, NR, longest / 1000 }' wait.log.*
SH

script beside_writers <<'SQL'
\set result `bash :'scratch'/beside_writers.sh :'DBNAME' :keys :'call'`
SELECT format('%s on %s rows %s.', :'call', 2 * :keys, :'result'), 1 / length(:'result') AS has_run \gset
\echo :format
SQL

note unfollowed beside_writers "call=CALL zipper_follow_concurrently('busy')"
note with_old_versions beside_writers 'call=CALL zipper_maintain()'
note with_old_versions beside_writers 'call=ALTER TABLE busy ADD is_new boolean NOT NULL DEFAULT false'
note with_old_versions beside_writers 'call=ALTER TABLE busy DROP name'
