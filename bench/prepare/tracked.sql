-- zipper places its own rows, so its table is built as it would be in use: by one load a day, and a vacuum now and then.
\ir names.psql
\ir track.psql
CREATE UNLOGGED TABLE feed AS SELECT start_date AS day, :columns FROM versions ORDER BY start_date, :key;
CREATE INDEX ON feed (day);
ANALYZE feed;

SELECT format('CREATE OR REPLACE TEMP VIEW today AS SELECT %s FROM feed WHERE day = %L', :'columns', day),
       format('SELECT zipper_merge(''h'', ''today'', %L)', day),
       CASE WHEN (day - date '2020-01-01') % 100 = 0 THEN 'VACUUM (ANALYZE) h' END
FROM (SELECT DISTINCT day FROM feed) days ORDER BY day \gexec
DROP TABLE feed CASCADE;
