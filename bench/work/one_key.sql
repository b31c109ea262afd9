SELECT format($$DO $do$ BEGIN
  FOR n IN 1..500 LOOP
    INSERT INTO h (id, balance) VALUES (%s, n);
    COMMIT;
  END LOOP;
END $do$ $$, :id) \gexec
