CREATE FUNCTION zipper_travel(at timestamptz, local boolean DEFAULT false, unfollowed text DEFAULT 'refuse') RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_travel IS 'read followed tables as they were at a time; NULL returns to the present';
-- Policies and the functions that check rights travel too, so a traveller gets past rights back.
REVOKE EXECUTE ON FUNCTION zipper_travel FROM PUBLIC;

CREATE FUNCTION zipper_travel_time() RETURNS timestamptz LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_travel_time IS 'the time that zipper_travel went to, or NULL in the present';
