CREATE FUNCTION zipper_internal.begin_statement() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_begin_statement';
CREATE FUNCTION zipper_internal.end_statement() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_end_statement';
CREATE FUNCTION zipper_internal.write_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_write_row';
CREATE FUNCTION zipper_internal.row_written() RETURNS boolean LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_row_written';
CREATE FUNCTION zipper_internal.after_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_do_nothing';
CREATE FUNCTION zipper_internal.guard_partition() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'zipper_guard_partition';

CREATE FUNCTION zipper_track(relation regclass, key text DEFAULT NULL, start_column text DEFAULT NULL,
    end_column text DEFAULT NULL, current_column text DEFAULT NULL, grain regtype DEFAULT 'date',
    bounds text DEFAULT NULL, open_end text DEFAULT NULL, ignore text DEFAULT NULL, overwrite text DEFAULT NULL,
    time_zone text DEFAULT NULL, max_deleted double precision DEFAULT NULL, since timestamptz DEFAULT NULL,
    repair boolean DEFAULT false) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_track IS 'make a table keep every version of each key, or adopt the history that it holds';

CREATE FUNCTION zipper_untrack(relation regclass) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION zipper_untrack IS 'make a tracked table an ordinary one again; its rows and columns stay';
