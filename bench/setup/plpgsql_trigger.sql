-- An INSERT closes the key's current row, or is dropped if nothing changed. Its start must be later than that row's.
CREATE FUNCTION upsert() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE h SET end_date = NEW.start_date - 1, is_current = false
  WHERE id = NEW.id AND end_date = '9999-12-31'
    AND (registered, tier, name, email, mobile, balance) IS DISTINCT FROM
        (NEW.registered, NEW.tier, NEW.name, NEW.email, NEW.mobile, NEW.balance);
  IF NOT FOUND THEN
    PERFORM FROM h WHERE id = NEW.id AND end_date = '9999-12-31';
    IF FOUND THEN RETURN NULL; END IF;
  END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER upsert BEFORE INSERT ON h FOR EACH ROW EXECUTE FUNCTION upsert();
