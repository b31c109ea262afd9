CREATE TABLE reordered AS SELECT email, balance, name, id, mobile, tier, registered FROM snap;
DROP TABLE snap;
VACUUM (FREEZE, ANALYZE) reordered;
