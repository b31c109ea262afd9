BEGIN;
DELETE FROM h WHERE start_date > :'to_date';
UPDATE h SET end_date = '9999-12-31', is_current = true WHERE end_date >= :'to_date' AND end_date < '9999-12-31';
COMMIT;
