-- The transaction's start, as a time of the table. The current view of a table with a horizon reads it.
CREATE FUNCTION zipper_internal.clock(relation regclass, grain anyelement) RETURNS anyelement
  LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_clock';
GRANT EXECUTE ON FUNCTION zipper_internal.clock TO PUBLIC;

-- The second argument of these two is a time in the relation's grain, which gives the result its type.
CREATE FUNCTION zipper_internal.asof_time(relation regclass, grain anyelement) RETURNS anyelement
  LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_asof_time';
CREATE FUNCTION zipper_internal.days_since(relation regclass, first anyelement)
  RETURNS TABLE (as_of date, at anyelement)
  LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_days_since';

-- The planner puts this into a query of the daily view, with further arguments that name some keys.
CREATE FUNCTION zipper_internal.first_start(relation regclass, grain anyelement) RETURNS anyelement
  LANGUAGE c STABLE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'zipper_first_start';
GRANT EXECUTE ON FUNCTION zipper_internal.first_start TO PUBLIC;

CREATE FUNCTION zipper_create_views(relation regclass) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_create_views IS 'make or refresh the views <table>_current, <table>_asof and <table>_daily';

CREATE FUNCTION zipper_drop_views(relation regclass) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_drop_views IS 'drop the views that zipper_create_views made';

-- A volatile function would keep a filter on the key from reaching the log.
CREATE FUNCTION zipper_internal.refuse_log_row(log regclass, key text, at text) RETURNS boolean
  LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_refuse_log_row';

CREATE FUNCTION zipper_log_view(name text, log regclass, key text, date_column text, deleted_column text DEFAULT NULL,
    bounds text DEFAULT '[)', open_end text DEFAULT 'null') RETURNS regclass
  LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_log_view IS 'make a view that shows an append-only log as versions with a start and an end';
