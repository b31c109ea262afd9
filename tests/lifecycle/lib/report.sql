-- All that a user can see of fixture.sql's database, less the times that come from the clock.
SELECT * FROM "Sales"."Customer" ORDER BY "Customer ID", "Valid From";
SELECT * FROM stock ORDER BY region, item, start_date;
SELECT sku, cents, start_date, end_date, id IN (TABLE sale) FROM price ORDER BY sku, start_date;
SELECT to_jsonb(h) - 'start_date' - 'end_date', end_date = '9999-12-31' FROM app.account_history h ORDER BY id, start_date;
SELECT * FROM "Sales"."Customer_current" ORDER BY 1;
SELECT * FROM zipper_tables ORDER BY relation::text;
SELECT relation, l.action, CASE WHEN follows IS NULL THEN l.at END, l.source,
       l.inserted, l.updated, l.deleted, l.unchanged, l.role, l.undone
FROM zipper_tables, zipper_loads(relation) l ORDER BY relation::text, load_id;
SELECT relation, s.versions, s.current, s.keys, s.missing_days
FROM zipper_tables, zipper_status(relation) s ORDER BY relation::text;
SELECT relation, c.* FROM zipper_tables, zipper_check(relation) c;
SELECT relation, count(*) FROM zipper_asof(date '2020-06-02') GROUP BY 1 ORDER BY relation::text;
