-- The day that is to be rolled back, loaded by the method's own means.
\set load ../work/ :load .sql
\ir :load
VACUUM (ANALYZE) h;
