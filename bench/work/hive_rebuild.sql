-- The Hive way: reduce the snapshot to its differences, write the whole table again, swap it in and index it.
BEGIN;
CREATE TABLE h_new AS
WITH delta AS (
  SELECT coalesce(s.id, c.id) AS k, s.*
  FROM :src s FULL JOIN (SELECT * FROM h WHERE end_date = '9999-12-31') c ON c.id = s.id
  WHERE s.id IS NULL OR c.id IS NULL
     OR (s.registered, s.tier, s.name, s.email, s.mobile, s.balance) IS DISTINCT FROM
        (c.registered, c.tier, c.name, c.email, c.mobile, c.balance)
)
SELECT id, registered, tier, name, email, mobile, balance,
       :'day'::date AS start_date, date '9999-12-31' AS end_date, true AS is_current
FROM delta WHERE id IS NOT NULL
UNION ALL
SELECT h.id, h.registered, h.tier, h.name, h.email, h.mobile, h.balance, h.start_date,
       CASE WHEN h.is_current AND d.k IS NOT NULL THEN :'day'::date - 1 ELSE h.end_date END,
       h.is_current AND d.k IS NULL
FROM h LEFT JOIN delta d ON d.k = h.id;
DROP TABLE h;
ALTER TABLE h_new RENAME TO h;
CREATE UNIQUE INDEX ON h (id, end_date);
COMMIT;
