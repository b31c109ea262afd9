-- Rows lie as "update in place, insert a closed copy" leaves them: current ones first, with room for HOT updates.
\ir table.psql
ALTER TABLE h SET (fillfactor = 90);
INSERT INTO h SELECT * FROM versions ORDER BY NOT is_current, end_date, id;
CREATE UNIQUE INDEX ON h (id, end_date);
