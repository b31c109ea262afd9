CREATE FUNCTION zipper_internal.follows() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';
CREATE FUNCTION zipper_internal.follow_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_follow_row';
CREATE FUNCTION zipper_internal.queue_row() RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_queue_row';
GRANT EXECUTE ON FUNCTION zipper_internal.queue_row TO PUBLIC;
CREATE FUNCTION zipper_internal.follow_truncate() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_follow_truncate';
-- Only the dumps of older releases name these two.
CREATE FUNCTION zipper_internal.follow_begin() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';
CREATE FUNCTION zipper_internal.follow_end() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';

CREATE FUNCTION zipper_follow(source regclass, history text DEFAULT NULL, key text DEFAULT NULL,
    grain regtype DEFAULT 'timestamptz', ignore text DEFAULT NULL, audit boolean DEFAULT NULL,
    exclude text DEFAULT NULL, on_alter text DEFAULT NULL, retain interval DEFAULT NULL) RETURNS regclass
  LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_follow IS 'keep the history of an ordinary table in a second, tracked one';

CREATE FUNCTION zipper_unfollow(source regclass) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_unfollow IS 'stop following a table; its history stays, tracked';
