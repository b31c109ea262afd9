-- A dump gets the records of the tables that its role may read, and a restore puts back those of tables that it owns.
\i sql/include/loading.sql
CALL fresh();
SELECT play('full 1 1=a; changes 3 1=a');
CREATE ROLE regress_stranger;
GRANT USAGE ON SCHEMA loading TO regress_stranger;
CREATE TABLE saved AS SELECT * FROM zipper_internal.dump_records();
SELECT chr(filing[1]::int), count(*) FROM saved GROUP BY 1 ORDER BY 1;
GRANT SELECT ON saved TO regress_stranger;
SELECT last_value AS drawn FROM zipper_internal.loads_load_id_seq \gset

SET ROLE regress_stranger;
SELECT count(*) FROM zipper_internal.dump_records();
INSERT INTO zipper_internal.records TABLE saved;
CREATE TEMP TABLE own (k int);
INSERT INTO zipper_internal.records (of_table, filing, batch) VALUES ('own', '{101}', '{0}');
INSERT INTO zipper_internal.records (of_table, filing, batch) VALUES ('own', '{101, 1, 0, 0, 0, 0, 0}', '{2,-1,pg_catalog,int4,"","",7}');
SELECT * FROM zipper_internal.dump_records('t');
-- A forged id leaves enough for all other tables, and their records can still be restored.
INSERT INTO zipper_internal.records (of_table, filing, batch)
SELECT 'own', filing[:3] || 9223372036854775807 || filing[5:], batch FROM saved WHERE filing[1] = ascii('L');
DROP TABLE own;
RESET ROLE;
SELECT load_id FROM zipper_merge('t', 'step_rows', extra_columns => 'skip');
INSERT INTO zipper_internal.records SELECT * FROM zipper_internal.dump_records();
SELECT count(*) FROM zipper_internal.records;
SELECT setval('zipper_internal.loads_load_id_seq', :drawn) > 0;
DROP TABLE t;
DROP OWNED BY regress_stranger;
DROP ROLE regress_stranger;
\i sql/include/loading_end.sql
