CREATE FUNCTION zipper_transactions(from_date timestamptz, to_date timestamptz DEFAULT NULL)
  RETURNS TABLE (at timestamptz, actor text, note text, relations regclass[], inserted bigint, updated bigint,
    deleted bigint)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_transactions IS 'the transactions that changed followed tables after from_date, oldest first';

CREATE FUNCTION zipper_transaction(at timestamptz)
  RETURNS TABLE (relation regclass, change text, key jsonb, columns text[], old jsonb, new jsonb)
  LANGUAGE c STABLE AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_transaction IS 'what the transaction of that time changed, in all followed tables';
