-- What an application does.
-- The first statement is a write, as nothing has loaded zipper by then.
UPDATE visitor SET name = 'Anne' WHERE id = 1;
UPDATE visitor SET hits = hits + 1;
DELETE FROM visitor WHERE id = 2;
INSERT INTO visitor VALUES ('blog', 1, 'Cy', 0);
SELECT site, id, name, hits FROM visitor_history h WHERE zipper_asof(h, now());

SELECT format($$INSERT INTO %1$s (k, v) SELECT k, 'new' FROM %1$s_keys WHERE n = 7 RETURNING %1$L, v$$, name),
       format($$UPDATE %1$s t SET v = 'updated' FROM %1$s_keys s WHERE t.k = s.k AND n = 5 RETURNING %1$L, v$$, name),
       format($$DELETE FROM %1$s t USING %1$s_keys s WHERE t.k = s.k AND n = 6 RETURNING %1$L, v$$, name),
       -- The first of these changes nothing, and must be remembered. The second is late.
       format($$INSERT INTO %1$s (k, v, start_date) SELECT k, 'a', '2020-06-04' FROM %1$s_keys WHERE n = 5$$, name),
       format($$INSERT INTO %1$s (k, v, start_date) SELECT k, 'late', '2020-06-07' FROM %1$s_keys WHERE n = 6$$, name),
       format($$SELECT %1$L, k, v FROM %1$s t WHERE zipper_asof(t, date '2020-06-08')$$, name),
       format($$SELECT %1$L, k, v FROM %1$s t WHERE zipper_between(t, date '2020-06-07', current_date)$$, name)
FROM kinds \gexec

COPY hashed (k, v) FROM STDIN;
8	copied
\.

TABLE my_june;
TABLE my_week;
TABLE my_log;
TABLE timestamptz_half_open_null_current;
SET zipper.asof = '2020-06-07';
TABLE timestamptz_half_open_null_asof;
SELECT count(*) FROM timestamptz_half_open_null_daily WHERE as_of = '2020-06-07';
SELECT relation, count(*) FROM zipper_asof(date '2020-06-02') GROUP BY relation;

-- zipper's event triggers see this, but it is none of their business.
CREATE TABLE unrelated (k int PRIMARY KEY);
ALTER TABLE unrelated ADD v text;
CREATE INDEX ON unrelated (v);
GRANT SELECT ON unrelated TO analyst;
DROP TABLE unrelated;
