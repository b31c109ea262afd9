-- What the history takes on disk, and what remembering an unchanged row adds to it.
CREATE FUNCTION own_records() RETURNS numeric
RETURN (SELECT sum(pg_total_relation_size(oid)) FROM pg_class
        WHERE relnamespace = 'zipper_internal'::regnamespace AND relkind = 'r');

CREATE TABLE compact AS SELECT * FROM h;
CREATE UNIQUE INDEX ON compact (id, end_date);
SELECT format('Storage: %s versions over %s days take %s with their index, and zipper''s own records %s. Packed tight, '
              'the same rows and index take %s. A snapshot for each day, without indexes, would take %s: %s times as much.',
              versions, days, pg_size_pretty(history), pg_size_pretty(own_records()),
              pg_size_pretty(pg_total_relation_size('compact')), pg_size_pretty(days * snapshot),
              round(days * snapshot / (history + own_records())))
FROM (SELECT count(*) AS versions, max(start_date) - min(start_date) + 1 AS days FROM h) span,
     pg_total_relation_size('h') history, pg_table_size('snap') snapshot;

CREATE TABLE same AS SELECT id, registered, tier, name, email, mobile, balance FROM h WHERE is_current ORDER BY id;
CREATE FUNCTION bytes_per_unchanged_row(day date, mode text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
  size_before numeric := own_records() + pg_total_relation_size('h');
  unchanged bigint := (SELECT m.unchanged FROM zipper_merge('h', 'same', day, mode) m);
BEGIN
  RETURN round((own_records() + pg_total_relation_size('h') - size_before) / unchanged, 2);
END $$;
SELECT format('An unchanged row adds %s bytes in an increment (target: at most 16), and %s in a snapshot.',
              bytes_per_unchanged_row('2023-01-01', 'changes'), bytes_per_unchanged_row('2023-01-02', 'snapshot'));
