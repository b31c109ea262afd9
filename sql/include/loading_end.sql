\set ECHO none
\set QUIET on
DROP SCHEMA loading CASCADE;
