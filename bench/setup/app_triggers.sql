-- Keeps the history of app in h on UPDATE, by a row trigger or by a statement trigger.
\if :per_row
CREATE FUNCTION keep_history() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE h SET end_date = current_date - 1, is_current = false WHERE id = NEW.id AND end_date = '9999-12-31';
  INSERT INTO h VALUES (NEW.*, current_date);
  RETURN NULL;
END $$;
CREATE TRIGGER history AFTER UPDATE ON app FOR EACH ROW WHEN (OLD IS DISTINCT FROM NEW) EXECUTE FUNCTION keep_history();
\else
CREATE FUNCTION keep_history() RETURNS trigger LANGUAGE plpgsql
SET enable_hashjoin = off SET enable_mergejoin = off AS $$
BEGIN
  WITH closed AS (
    UPDATE h SET end_date = current_date - 1, is_current = false FROM (SELECT * FROM new_rows ORDER BY id) n
    WHERE h.id = n.id AND h.end_date = '9999-12-31'
      AND (h.registered, h.tier, h.name, h.email, h.mobile, h.balance) IS DISTINCT FROM
          (n.registered, n.tier, n.name, n.email, n.mobile, n.balance)
    RETURNING n.*)
  INSERT INTO h SELECT *, current_date FROM closed;
  RETURN NULL;
END $$;
CREATE TRIGGER history AFTER UPDATE ON app REFERENCING NEW TABLE AS new_rows
FOR EACH STATEMENT EXECUTE FUNCTION keep_history();
\endif
