CREATE FUNCTION zipper_internal.tables()
  RETURNS TABLE (relation regclass, key text, start_column text, end_column text, current_column text, bounds text,
    open_end text, time_zone text, follows regclass, ignore text, overwrite text, max_deleted double precision)
  LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 20 AS 'MODULE_PATHNAME', 'zipper_tables';
CREATE VIEW zipper_tables AS SELECT * FROM zipper_internal.tables();
GRANT SELECT ON zipper_tables TO PUBLIC;
COMMENT ON VIEW zipper_tables IS 'the tracked tables on which you hold some right, with their settings';

CREATE FUNCTION zipper_loads(relation regclass)
  RETURNS TABLE (load_id bigint, action text, at timestamptz, source text, source_rows bigint, inserted bigint,
    updated bigint, deleted bigint, unchanged bigint, role text, started_at timestamptz, duration interval,
    undone boolean)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_loads IS 'each merge, rollback, retract, prune, erase and repair of a tracked table';

CREATE FUNCTION zipper_status(relation regclass)
  RETURNS TABLE (versions bigint, current bigint, closed bigint, keys bigint, first_date timestamptz,
    last_date timestamptz, last_load timestamptz, missing_days date[], disputed_days date[])
  LANGUAGE c STABLE ROWS 1 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_status IS 'the size and span of a tracked table, its last load, and the days without one';
