-- Each stream's settings and progress. src/cli/stream/state.h explains the columns.
CREATE TABLE zipper_internal.stream_store (
  name text PRIMARY KEY,
  owner regrole NOT NULL,
  source text NOT NULL,
  slot text NOT NULL,
  lsn pg_lsn,
  complete_until timestamptz,
  checked_at timestamptz,
  state jsonb NOT NULL,
  histories regclass[] NOT NULL
);
-- Whatever is granted on it, roles get at it only through the views.
ALTER TABLE zipper_internal.stream_store ENABLE ROW LEVEL SECURITY;

CREATE VIEW zipper_internal.own_streams WITH (security_barrier) AS
  SELECT * FROM zipper_internal.stream_store WHERE pg_catalog.pg_has_role(owner, 'USAGE') WITH CHECK OPTION;

-- The subquery keeps the view from being written, whatever is granted on it.
CREATE VIEW zipper_streams AS
  SELECT name, CASE WHEN pg_catalog.pg_has_role(owner, 'USAGE') THEN source END AS source, slot, lsn, complete_until
  FROM (TABLE zipper_internal.stream_store) streams;
GRANT SELECT ON zipper_streams TO PUBLIC;
COMMENT ON VIEW zipper_streams IS 'the databases whose history is kept here by logical replication, and how far it has come';

-- Streams are dumped as records are: through a table that stays empty. Roles and tables go by name, as a restore may
-- lack them.
CREATE TABLE zipper_internal.streams (name text, owner text, source text, slot text, lsn pg_lsn,
  complete_until timestamptz, checked_at timestamptz, state jsonb, histories text[]);
CREATE FUNCTION zipper_internal.dump_streams() RETURNS SETOF zipper_internal.streams
  LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  SELECT name, owner::text, source, slot, lsn, complete_until, checked_at, state, histories::text[]
  FROM zipper_internal.stream_store
  WHERE pg_has_role(session_user, owner, 'MEMBER') OR pg_has_role(session_user, 'pg_read_all_data', 'MEMBER') $$;
SELECT pg_catalog.pg_extension_config_dump('zipper_internal.streams',
  'WHERE false UNION ALL SELECT * FROM zipper_internal.dump_streams()');
CREATE FUNCTION zipper_internal.restore_stream() RETURNS trigger
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO zipper_internal.own_streams VALUES (NEW.name,
    CASE WHEN pg_has_role(to_regrole(NEW.owner), 'USAGE') THEN NEW.owner ELSE quote_ident(current_user) END::regrole,
    NEW.source, NEW.slot, NEW.lsn, NEW.complete_until, NEW.checked_at, NEW.state,
    ARRAY(SELECT CASE WHEN history ~ '[.]' THEN to_regclass(history) END FROM unnest(NEW.histories) history));
  RETURN NULL;
END $$;
CREATE TRIGGER restore BEFORE INSERT ON zipper_internal.streams
  FOR EACH ROW EXECUTE FUNCTION zipper_internal.restore_stream();
ALTER TABLE zipper_internal.streams ENABLE ALWAYS TRIGGER restore;
GRANT EXECUTE ON FUNCTION zipper_internal.dump_streams TO PUBLIC;

CREATE FUNCTION zipper_internal.streams() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';

-- What the command "zipper stream" calls, as the history's owner. A stand-in is a temporary table with the source's
-- columns.
CREATE FUNCTION zipper_internal.start_streaming(stand_in regclass, stream text, schema regnamespace, name text,
    key text, ignore text, audit boolean) RETURNS regclass
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_start_streaming';
CREATE FUNCTION zipper_internal.stop_streaming(history regclass) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_stop_streaming';
CREATE FUNCTION zipper_internal.stream_columns(history regclass, stand_in regclass, origins text[]) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_stream_columns';
CREATE FUNCTION zipper_internal.stream_changes(history regclass, columns text, batch bytea)
  RETURNS TABLE (has_misfits boolean, lacks_value_at timestamptz)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_stream_changes';
CREATE FUNCTION zipper_internal.stream_truncation(history regclass, at timestamptz, actor text, note text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_stream_truncation';
CREATE FUNCTION zipper_internal.stream_snapshot(history regclass, stand_in regclass, at timestamptz, dry_run boolean)
  RETURNS TABLE (inserted bigint, updated bigint, deleted bigint)
  LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'zipper_stream_snapshot';
GRANT EXECUTE ON FUNCTION zipper_internal.streams, zipper_internal.start_streaming, zipper_internal.stop_streaming,
  zipper_internal.stream_columns, zipper_internal.stream_changes, zipper_internal.stream_truncation,
  zipper_internal.stream_snapshot TO PUBLIC;
