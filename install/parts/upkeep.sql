-- They fire in place of a followed table's other triggers, under session_replication_role = replica.
CREATE FUNCTION zipper_internal.missed_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_missed_write';
CREATE FUNCTION zipper_internal.missed_truncate() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_missed_write';

CREATE FUNCTION zipper_follow_schema(schema regnamespace, history_schema text DEFAULT NULL, audit boolean DEFAULT false,
    skip regclass[] DEFAULT NULL) RETURNS TABLE (relation regclass, history regclass, skipped text)
  LANGUAGE c ROWS 50 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_follow_schema IS 'keep the history of every table of a schema, and of those that are made later';

CREATE FUNCTION zipper_unfollow_schema(schema regnamespace) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_unfollow_schema IS 'stop following a schema and its tables; the histories stay';

CREATE PROCEDURE zipper_follow_concurrently(source regclass, history text DEFAULT NULL, key text DEFAULT NULL,
    grain regtype DEFAULT 'timestamptz', ignore text DEFAULT NULL, audit boolean DEFAULT NULL,
    exclude text DEFAULT NULL, on_alter text DEFAULT NULL, retain interval DEFAULT NULL)
  LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON PROCEDURE zipper_follow_concurrently IS 'follow a table, and copy its rows while the application writes';

CREATE FUNCTION zipper_internal.health()
  RETURNS TABLE (relation regclass, follows regclass, complete_since timestamptz, last_load timestamptz, problem text)
  LANGUAGE c STABLE ROWS 20 AS 'MODULE_PATHNAME', 'zipper_health';
GRANT EXECUTE ON FUNCTION zipper_internal.health TO PUBLIC;
CREATE VIEW zipper_health AS SELECT * FROM zipper_internal.health();
GRANT SELECT ON zipper_health TO PUBLIC;
COMMENT ON VIEW zipper_health IS 'since when each history is complete, and what keeps it from being so';
