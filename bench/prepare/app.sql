\ir app.psql
\ir plain.sql
