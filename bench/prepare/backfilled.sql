-- Each key has :variant versions, which all came in one merge of a log.
\ir names.psql
\ir track.psql
CREATE TEMP TABLE log AS
SELECT id, registered, tier, name, email, mobile, (balance + :variant - 1 - n)::numeric(12, 2) AS balance,
       date '2020-01-01' + 10 * n + dice(id, 11, 10) AS day
FROM versions, generate_series(0, :variant - 1) n ORDER BY day, id;
SELECT zipper_merge('h', 'log', date_column => 'day');
