CREATE FUNCTION zipper_internal.before_drop_table() RETURNS event_trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_before_drop_table';
CREATE EVENT TRIGGER zipper_before_drop_table ON ddl_command_start WHEN TAG IN ('DROP TABLE')
  EXECUTE FUNCTION zipper_internal.before_drop_table();
ALTER EVENT TRIGGER zipper_before_drop_table ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER zipper_before_drop_table IS
  'lets DROP TABLE take the views of zipper_create_views along, and closes the versions of a followed partition';

CREATE FUNCTION zipper_internal.after_change() RETURNS event_trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_after_change';
-- ALTER VIEW and its like rename the columns of a table too.
CREATE EVENT TRIGGER zipper_after_change ON ddl_command_end
  WHEN TAG IN ('ALTER TABLE', 'ALTER FOREIGN TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'CREATE TABLE',
               'CREATE FOREIGN TABLE')
  EXECUTE FUNCTION zipper_internal.after_change();
ALTER EVENT TRIGGER zipper_after_change ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER zipper_after_change IS 'keeps tracked and followed tables working when their definition changes';

CREATE FUNCTION zipper_internal.after_drop() RETURNS event_trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_after_drop';
CREATE EVENT TRIGGER zipper_after_drop ON sql_drop EXECUTE FUNCTION zipper_internal.after_drop();
ALTER EVENT TRIGGER zipper_after_drop ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER zipper_after_drop IS 'removes the records of a dropped table, and guards key and period columns';
