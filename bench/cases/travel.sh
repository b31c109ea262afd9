# Reading the past of a followed table, against reading its present and against a hand-written as-of. And finding a
# recent transaction, which must not depend on the size of the history.

# A tenth of the rows change after the mark, and then ten in one transaction.
script shop <<'SQL'
-- Parent: empty
SELECT CASE :'variant' WHEN 'small' THEN :keys / 50 ELSE :keys * 2 END AS rows \gset
CREATE TABLE orders (id bigint PRIMARY KEY, amount int, status text, note text);
INSERT INTO orders SELECT id, id % 1000, 'new', md5(id::text) FROM generate_series(1, :rows) id;
SELECT zipper_follow('orders');
CREATE TABLE marks AS SELECT clock_timestamp() AS past;
UPDATE orders SET status = 'sent' WHERE id % 10 = 0;
ALTER TABLE marks ADD recent timestamptz;
UPDATE marks SET recent = clock_timestamp();
UPDATE orders SET status = 'lost' WHERE id IN (SELECT n * (:rows / 10) FROM generate_series(1, 10) n);

CREATE FUNCTION ask(query text, times int, is_prepared boolean, OUT total numeric) LANGUAGE plpgsql AS $$
DECLARE
  answer numeric;
BEGIN
  total := 0;
  FOR n IN 1..times LOOP
    IF is_prepared THEN
      SELECT amount INTO answer FROM orders WHERE id = n * 40;
    ELSE
      EXECUTE query INTO answer USING n::bigint;
    END IF;
    total := total + answer;
  END LOOP;
END $$;
SQL

script read <<'SQL'
SELECT past, recent FROM marks \gset
SELECT zipper_travel(CASE WHEN :travels THEN :'past'::timestamptz END);
SELECT ask(format(:'query', :'past', :'recent'), :times, :prepared) AS answer \gset
SELECT zipper_travel(NULL);
SQL

script same_answer <<'SQL'
SELECT jsonb_build_object('answer', :answer) AS checksum \gset
SQL

common=(read_only=true check=same_answer since=0.3.0 travels=false prepared=false)
lookups=$((keys / 20))
for prepared in false true; do
  work "Travel: one key among $((keys * 2)), $lookups times in PL/pgSQL, $($prepared && echo prepared || echo 'planned each time')" \
    "${common[@]}" times=$lookups prepared=$prepared "query=SELECT amount FROM orders WHERE id = \$1 * 40"
  method 'zipper, travelling' - shop read travels=true
  method 'the present' cost:2 shop read
  measure
done

script client <<'SQL'
SELECT CASE WHEN :travels THEN to_json(past) #>> '{}' ELSE '' END AS at FROM marks \gset
\set ran `PGOPTIONS="-c session_preload_libraries=zipper -c zipper.travel=":'at' pgbench -n -t :times -D keys=:keys -f :scratch/key.sql :DBNAME >/dev/null && echo true`
SELECT :'ran'::boolean::int AS answer \gset
SQL

script key <<'SQL'
\set id random(1, :keys * 2)
SELECT amount FROM orders WHERE id = :id;
SQL

work "Travel: one key among $((keys * 2)), $lookups times from a client" "${common[@]}" times=$lookups elsewhere=true
method 'zipper, travelling' - shop client travels=true
method 'the present' cost:2 shop client
measure

work "Travel: a scan of $((keys * 2)) rows" "${common[@]}" times=3
method 'zipper, travelling' - shop read travels=true "query=SELECT sum(amount) FROM orders WHERE status = 'new'"
method 'hand-written as-of' cost:1.3 shop read \
  "query=SELECT sum(amount) FROM orders_history WHERE status = 'new' AND start_date <= %1\$L AND end_date > %1\$L"
measure

work 'Listing a recent transaction of 10 rows and its changes, 100 times' check=same_answer since=0.3.0 travels=false \
  prepared=false times=100 "query=SELECT count(*) FROM zipper_transactions(%2\$L), zipper_transaction(at)"
method "zipper, among $((keys * 2)) rows" - shop read
method "zipper, among $((keys / 50))" cost:1.5 shop:small read
measure
