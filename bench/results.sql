-- Where the harness collects its runs.
DROP SCHEMA public CASCADE;
CREATE SCHEMA public;

CREATE TABLE runs (
  id serial, work text, label text, target numeric, keys bigint,
  ms numeric, wal_bytes numeric, peak_bytes numeric, scanned bigint, plan text, checksum jsonb);
CREATE TABLE notes (id serial, line text);

CREATE VIEW best_settings AS
SELECT DISTINCT ON (work, split_part(label, '/', 1)) work, label
FROM (SELECT DISTINCT ON (work, label) * FROM runs ORDER BY work, label, id) first_runs
ORDER BY work, split_part(label, '/', 1), ms;

-- A checksum has named parts. A method leaves out those that it cannot give, as periods does with dates.
CREATE PROCEDURE record(work text, label text, target numeric, keys bigint, result jsonb) LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  other runs;
BEGIN
  SELECT r.* INTO other FROM runs r, jsonb_each(r.checksum) part
  WHERE r.work = record.work AND part.value <> result -> 'checksum' -> part.key;
  IF FOUND THEN
    RAISE '%: "%" and "%" give different results', work, other.label, label
      USING DETAIL = format('%s against %s', other.checksum, result -> 'checksum');
  END IF;
  INSERT INTO runs (work, label, target, keys, ms, wal_bytes, peak_bytes, scanned, plan, checksum)
  SELECT work, label, target, keys, r.ms, r.wal_bytes, r.peak_bytes, r.scanned, r.plan, r.checksum
  FROM jsonb_populate_record(NULL::runs, result) r;
END $$;
