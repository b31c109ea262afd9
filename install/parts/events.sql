CREATE FUNCTION zipper_internal.before_change() RETURNS event_trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_before_change';
CREATE EVENT TRIGGER zipper_before_change ON ddl_command_start EXECUTE FUNCTION zipper_internal.before_change();
ALTER EVENT TRIGGER zipper_before_change ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER zipper_before_change IS 'prepares tracked and followed tables for a change of their definition';

CREATE FUNCTION zipper_internal.after_change() RETURNS event_trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_after_change';
CREATE EVENT TRIGGER zipper_after_change ON ddl_command_end EXECUTE FUNCTION zipper_internal.after_change();
ALTER EVENT TRIGGER zipper_after_change ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER zipper_after_change IS 'keeps tracked and followed tables working when their definition changes';

CREATE FUNCTION zipper_internal.after_drop() RETURNS event_trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_after_drop';
CREATE EVENT TRIGGER zipper_after_drop ON sql_drop EXECUTE FUNCTION zipper_internal.after_drop();
ALTER EVENT TRIGGER zipper_after_drop ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER zipper_after_drop IS 'removes the records of a dropped table, and guards key and period columns';
