-- Rows lie in the order that "close the old row, insert the new" leaves. One index is cheaper than two, and as fast.
\ir names.psql
\ir table.psql
INSERT INTO h SELECT * FROM versions ORDER BY start_date, :key;
CREATE UNIQUE INDEX ON h (:key, end_date);
