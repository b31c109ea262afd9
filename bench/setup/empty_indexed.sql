\ir ../prepare/table.psql
CREATE UNIQUE INDEX ON h (id, end_date);
