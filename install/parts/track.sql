CREATE FUNCTION zipper_track(relation regclass, key text DEFAULT NULL, start_column text DEFAULT NULL,
    end_column text DEFAULT NULL, current_column text DEFAULT NULL, grain regtype DEFAULT 'date',
    bounds text DEFAULT NULL, open_end text DEFAULT NULL, ignore text DEFAULT NULL, overwrite text DEFAULT NULL,
    time_zone text DEFAULT NULL, max_deleted double precision DEFAULT NULL, since timestamptz DEFAULT NULL,
    repair boolean DEFAULT false, audit boolean DEFAULT NULL, journal boolean DEFAULT NULL, sequence text DEFAULT NULL,
    deleted_column text DEFAULT NULL, complete_until timestamptz DEFAULT NULL, horizon interval DEFAULT NULL,
    protect boolean DEFAULT NULL, retain interval DEFAULT NULL) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_track IS 'make a table keep every version of each key, or adopt the history that it holds';

CREATE FUNCTION zipper_untrack(relation regclass) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_untrack IS 'make a tracked table an ordinary one again; its rows and columns stay';

CREATE FUNCTION zipper_internal.tracked_tables()
  RETURNS TABLE (relation regclass, key text, start_column text, end_column text, current_column text, bounds text,
    open_end text, time_zone text, follows regclass, ignore text, overwrite text, max_deleted double precision,
    audit boolean, exclude text, on_alter text, journal boolean, sequence text, horizon interval, protect boolean)
  LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 20 AS 'MODULE_PATHNAME', 'zipper_tables';
GRANT EXECUTE ON FUNCTION zipper_internal.tracked_tables TO PUBLIC;
CREATE VIEW zipper_tables AS SELECT * FROM zipper_internal.tracked_tables();
GRANT SELECT ON zipper_tables TO PUBLIC;
COMMENT ON VIEW zipper_tables IS 'the tracked tables on which you hold some right, with their settings';

CREATE FUNCTION zipper_loads(relation regclass)
  RETURNS TABLE (load_id bigint, action text, at timestamptz, source text, source_rows bigint, inserted bigint,
    updated bigint, deleted bigint, unchanged bigint, role text, started_at timestamptz, duration interval,
    undone boolean)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_loads IS 'the calls that wrote to a tracked table, such as merges, rollbacks and undos';

CREATE FUNCTION zipper_status(relation regclass)
  RETURNS TABLE (versions bigint, current bigint, closed bigint, keys bigint, first_date timestamptz,
    last_date timestamptz, last_load timestamptz, missing_days date[], disputed_days date[])
  LANGUAGE c STABLE ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_status IS 'the size and span of a tracked table, its last load, and the days without one';

-- For zipper import.
CREATE FUNCTION zipper_internal.close_false_gaps(versions regclass, target regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_close_false_gaps';
GRANT EXECUTE ON FUNCTION zipper_internal.close_false_gaps TO PUBLIC;
