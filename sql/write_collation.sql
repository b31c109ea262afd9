-- Keys are compared by their collation, and values by their bytes. On a server without ICU, this test ends at once.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'und-x-icu') AS lacks_icu \gset
\if :lacks_icu
\quit
\endif
\i sql/include/loading.sql
CREATE COLLATION any_case (provider = icu, locale = '@colStrength=secondary', deterministic = false);
CALL fresh('k text COLLATE any_case, v text COLLATE any_case');
INSERT INTO t VALUES ('key', 'a', d(1)), ('KEY', 'a', d(4));
SELECT load($$SELECT 'Key' k, 'A' v$$, 2), load($$SELECT 'kEY' k, 'a' v$$, 5, $$'snapshot'$$);
SELECT v, start_date, end_date FROM t ORDER BY start_date;
\i sql/include/loading_end.sql
