CREATE FUNCTION zipper_internal.begin_statement() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_begin_statement';
CREATE FUNCTION zipper_internal.end_statement() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_end_statement';
CREATE FUNCTION zipper_internal.version_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_write_row';
CREATE FUNCTION zipper_internal.row_written() RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_row_written';
CREATE FUNCTION zipper_internal.after_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';
CREATE FUNCTION zipper_internal.guard_partition() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_guard_partition';

CREATE FUNCTION zipper_internal.planning_support(internal) RETURNS internal
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_planning_support';

-- The planner meets these two in a tracked table's definition, and so loads the library before it plans a write:
-- the first in the default of the end column, the second in a statistics object. Each returns its argument.
CREATE FUNCTION zipper_internal.open_end(anyelement) RETURNS anyelement
  LANGUAGE c STABLE PARALLEL SAFE SUPPORT zipper_internal.planning_support
  AS 'MODULE_PATHNAME', 'zipper_identity';
CREATE FUNCTION zipper_internal.tracked(boolean) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.planning_support
  AS 'MODULE_PATHNAME', 'zipper_identity';

-- For a table with scheduled versions, where the end alone does not tell.
CREATE FUNCTION zipper_internal.is_current(relation regclass, start anyelement, "end" anyelement) RETURNS boolean
  LANGUAGE c STABLE PARALLEL SAFE COST 1 AS 'MODULE_PATHNAME', 'zipper_is_current';

-- ALTER DEFAULT PRIVILEGES may have closed these, which plain statements call.
GRANT EXECUTE ON FUNCTION zipper_internal.open_end, zipper_internal.tracked, zipper_internal.is_current TO PUBLIC;
