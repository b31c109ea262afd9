-- Writes to fixture.sql's tables that come out right only if everything that they have seen is remembered.
SET ROLE loader;
SELECT zipper_merge('"Sales"."Customer"', 'customer_extract', '2020-06-02', 'snapshot', 'dt');
INSERT INTO "Sales"."Customer" ("Customer ID", city, visits, name, "Valid From")
VALUES ('bob', 'Rome', 2, 'Robert', '2020-06-06');
RESET ROLE;

INSERT INTO stock VALUES ('north', 1, 7, '2020-06-02'), ('south', 1, 7, '2020-06-02'), ('north', 9, 7, '2020-06-02');
SELECT zipper_retract('stock', '2020-06-01');

INSERT INTO price (sku, cents, start_date) VALUES (1, 110, '2020-06-03'), (2, 210, '2020-06-07');

ALTER TABLE app.account ADD seats int DEFAULT 1;
INSERT INTO app.account VALUES (2, 'paid', 5), (3, 'back', 1) ON CONFLICT (id) DO UPDATE SET seats = excluded.seats;

DO $$
BEGIN
  ASSERT (SELECT array_agg(city ORDER BY "Valid From") FROM "Sales"."Customer" WHERE "Customer ID" = 'ann')
         = '{Oslo, Bergen, Oslo}', 'a snapshot was forgotten';
  ASSERT (SELECT array_agg(end_date::date ORDER BY region, item) FROM stock WHERE amount = 7)
         = '{2020-06-03, 2020-06-03, 2020-06-05}', 'a scope or an increment was forgotten';
  ASSERT (SELECT array_agg(cents ORDER BY start_date) FROM price WHERE sku = 1) = '{100, 110, 100}',
         'a dated INSERT was forgotten';
  ASSERT (SELECT array_agg(seats ORDER BY id) FROM app.account_history WHERE end_date = '9999-12-31') = '{1, 5, 1}',
         'the table is no longer followed';
  BEGIN
    INSERT INTO price (sku, cents, start_date) VALUES (1, 80, '2020-01-15');
    RAISE 'the prune was forgotten';
  EXCEPTION WHEN object_not_in_prerequisite_state THEN
  END;
END $$;
