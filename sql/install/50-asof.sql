CREATE FUNCTION zipper_internal.in_force_support(internal) RETURNS internal
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'zipper_in_force_support';

-- Generated SQL calls the predicates under this name, in a schema where nobody can add a closer overload.
CREATE FUNCTION zipper_internal.in_force(record, anyelement) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.in_force_support
  AS 'MODULE_PATHNAME', 'zipper_in_force';
CREATE FUNCTION zipper_internal.in_force(record, anyelement, anyelement) RETURNS boolean
  LANGUAGE c STABLE STRICT PARALLEL SAFE SUPPORT zipper_internal.in_force_support
  AS 'MODULE_PATHNAME', 'zipper_in_force';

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

-- Functions that read a user's table are not parallel safe, as its policies may call anything. The queries that they
-- run can be parallel all the same.
CREATE FUNCTION zipper_asof(at date) RETURNS TABLE (relation regclass, data jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_asof(date) IS 'the rows in force at a time, of every tracked table that you may read';

CREATE FUNCTION zipper_asof(at timestamptz) RETURNS TABLE (relation regclass, data jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_asof(timestamptz) IS 'the rows in force at a time, of every tracked table that you may read';
