CREATE PROCEDURE zipper_maintain() LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON PROCEDURE zipper_maintain IS 'prune each of your tables to its retain, without blocking writers';
