-- The current rows in key order, with 1% changed.
CREATE TABLE tomorrow (LIKE snap);
INSERT INTO tomorrow
SELECT id, registered, tier, name, email, mobile, balance + (dice(id, 10, 100) = 0)::int
FROM h WHERE is_current ORDER BY id;
VACUUM (FREEZE, ANALYZE) tomorrow;
