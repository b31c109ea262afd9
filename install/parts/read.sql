CREATE FUNCTION zipper_internal.in_force_support(internal) RETURNS internal
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_in_force_support';

-- Generated SQL calls the predicates under this name, in a schema where nobody can add a closer overload.
CREATE FUNCTION zipper_internal.in_force(record, anyelement) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.in_force_support
  AS 'MODULE_PATHNAME', 'zipper_in_force';
CREATE FUNCTION zipper_internal.in_force(record, anyelement, anyelement) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.in_force_support
  AS 'MODULE_PATHNAME', 'zipper_in_force';

-- The planner adds this check to a query that may ask for a pruned time.
CREATE FUNCTION zipper_internal.is_unpruned(at anyelement, earliest anyelement, relation text) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE COST 0.5 AS 'MODULE_PATHNAME', 'zipper_is_unpruned';
GRANT EXECUTE ON FUNCTION zipper_internal.is_unpruned TO PUBLIC;

-- The comparison by which a write opens a version.
CREATE FUNCTION zipper_internal.same_values(record, record) RETURNS boolean
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_same_values';

-- to_jsonb() for any value. It starts subtransactions, and so is not parallel safe.
CREATE FUNCTION zipper_internal.row_json(record) RETURNS jsonb
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_row_json';
-- A quicker to_jsonb() for rows.
CREATE FUNCTION zipper_internal.plain_json(record) RETURNS jsonb
  LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_plain_json';
GRANT EXECUTE ON FUNCTION zipper_internal.plain_json TO PUBLIC;

CREATE FUNCTION zipper_asof(version record, at date) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.in_force_support
  AS 'MODULE_PATHNAME', 'zipper_in_force';
COMMENT ON FUNCTION zipper_asof(record, date) IS 'whether a row of a tracked table is in force at a time';

CREATE FUNCTION zipper_asof(version record, at timestamptz) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.in_force_support
  AS 'MODULE_PATHNAME', 'zipper_in_force';
COMMENT ON FUNCTION zipper_asof(record, timestamptz) IS 'whether a row of a tracked table is in force at a time';

CREATE FUNCTION zipper_asof(version record, at timestamp) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.in_force_support
  AS 'MODULE_PATHNAME', 'zipper_in_force';
COMMENT ON FUNCTION zipper_asof(record, timestamp) IS 'whether a row of a tracked table is in force at a time';

CREATE FUNCTION zipper_between(version record, from_date date, to_date date) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.in_force_support
  AS 'MODULE_PATHNAME', 'zipper_in_force';
COMMENT ON FUNCTION zipper_between(record, date, date)
  IS 'whether a row of a tracked table is in force at any time of a range, both ends included';

CREATE FUNCTION zipper_between(version record, from_date timestamptz, to_date timestamptz) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.in_force_support
  AS 'MODULE_PATHNAME', 'zipper_in_force';
COMMENT ON FUNCTION zipper_between(record, timestamptz, timestamptz)
  IS 'whether a row of a tracked table is in force at any time of a range, both ends included';

CREATE FUNCTION zipper_between(version record, from_date timestamp, to_date timestamp) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.in_force_support
  AS 'MODULE_PATHNAME', 'zipper_in_force';
COMMENT ON FUNCTION zipper_between(record, timestamp, timestamp)
  IS 'whether a row of a tracked table is in force at any time of a range, both ends included';

CREATE FUNCTION zipper_internal.asof_support(internal) RETURNS internal
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_asof_support';

-- Functions that read a user's table are not parallel safe, as its policies may call anything. The queries that they
-- run can be parallel all the same.
CREATE FUNCTION zipper_asof(at date) RETURNS TABLE (relation regclass, data jsonb)
  LANGUAGE c STABLE SUPPORT zipper_internal.asof_support AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_asof(date) IS 'the rows in force at a time, of every tracked table that you may read';

CREATE FUNCTION zipper_asof(at timestamptz) RETURNS TABLE (relation regclass, data jsonb)
  LANGUAGE c STABLE SUPPORT zipper_internal.asof_support AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_asof(timestamptz) IS 'the rows in force at a time, of every tracked table that you may read';

CREATE FUNCTION zipper_diff(relation regclass, from_date timestamptz, to_date timestamptz)
  RETURNS TABLE (change text, key jsonb, columns text[], old jsonb, new jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_diff IS 'the net insert, update or delete of each key between two times';

CREATE FUNCTION zipper_changes(relation regclass, from_date timestamptz, to_date timestamptz)
  RETURNS TABLE (at timestamptz, change text, key jsonb, columns text[], old jsonb, new jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_changes IS 'each insert, update and delete after from_date, up to and including to_date';

-- With this, the command too takes the name of a followed or streamed table for its history.
CREATE FUNCTION zipper_internal.history_or_self(relation regclass) RETURNS regclass
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'zipper_history_or_self';
GRANT EXECUTE ON FUNCTION zipper_internal.history_or_self TO PUBLIC;

CREATE FUNCTION zipper_history(relation regclass, key jsonb)
  RETURNS TABLE (at timestamptz, change text, columns text[], old jsonb, new jsonb, actor text, note text)
  LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_history IS 'each insert, update and delete of one key, oldest first';

CREATE FUNCTION zipper_days(version record) RETURNS daterange
  LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_days IS 'the days on which a row of a tracked table is in force';

CREATE FUNCTION zipper_period(version record) RETURNS tstzrange
  LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_period IS 'the time in which a row of a tracked table is in force';

CREATE FUNCTION zipper_internal.overlaps_support(internal) RETURNS internal
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_overlaps_support';
CREATE FUNCTION zipper_overlaps(a record, b record) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.overlaps_support AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_overlaps IS 'whether two rows of tracked tables are ever in force together';

CREATE FUNCTION zipper_counts(relation regclass, from_date timestamptz, to_date timestamptz,
    step interval DEFAULT '1 day')
  RETURNS TABLE (at timestamptz, in_force bigint, inserted bigint, updated bigint, deleted bigint)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_counts IS 'the keys in force at each step of a range, and the changes since the step before';

CREATE FUNCTION zipper_uncovered(child regclass, columns text, parent regclass)
  RETURNS TABLE (key jsonb, during tstzrange)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_uncovered IS 'the periods in which a child names a key that its parent did not have in force';
