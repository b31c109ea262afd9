-- Where facts refer to a version that is to go, a dry run fails as the call does, and both name the way out.
\i sql/include/loading.sql
\i sql/include/journal.sql
CALL fresh('k int, v text, id serial UNIQUE');
SELECT play('full 1 1=a 2=x');
SELECT play('full 2 1=b 2=y');
CREATE TABLE facts (version int REFERENCES t (id));
INSERT INTO facts SELECT id FROM t WHERE v = 'b';
SELECT stage($$SELECT 1 k, 'a' v$$);

SELECT refusal($$SELECT zipper_undo('t', id(2), dry_run => true)$$);
SELECT refusal($$SELECT zipper_undo('t', id(2))$$);
CREATE FUNCTION outcome(call text, dry_run boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  refused text := refusal(format('SELECT zipper_%s, dry_run => %s)', call, dry_run::text));
BEGIN
  RETURN CASE WHEN refused ~ '^23503.*"facts".*First point those rows' THEN 'refused' ELSE refused END;
END $$;
CREATE TABLE calls (call) AS VALUES
  ($$merge('t', 's', d(2)$$), ($$rollback('t', d(1)$$), ($$retract('t', d(2)$$), ($$erase('t', '{"k": 1}'$$),
  ($$correct('t', '{"k": 1}', '{"v": "a"}', d(2)$$), ($$undo('t', id(2)$$);
SELECT call, outcome(call, true), outcome(call, false) FROM calls;
-- zipper lets no foreign key take the facts along.
ALTER TABLE facts DROP CONSTRAINT facts_version_fkey, ADD FOREIGN KEY (version) REFERENCES t (id) ON DELETE CASCADE;
SELECT call, outcome(call, true), outcome(call, false) FROM calls;

-- A version that only gets other values keeps its id.
UPDATE s SET v = 'c';
SELECT outcome($$merge('t', 's', d(2)$$, true), outcome($$merge('t', 's', d(2)$$, false);
-- The rest of a transaction may mend what a deferred key would refuse.
ALTER TABLE facts DROP CONSTRAINT facts_version_fkey, ADD FOREIGN KEY (version) REFERENCES t (id) INITIALLY DEFERRED;
SELECT zipper_rollback('t', d(1), dry_run => true);
BEGIN;
SELECT outcome($$rollback('t', d(1)$$, true), outcome($$rollback('t', d(1)$$, false);
UPDATE facts SET version = (SELECT id FROM t WHERE k = 1);
COMMIT;
SELECT story();
\i sql/include/loading_end.sql
