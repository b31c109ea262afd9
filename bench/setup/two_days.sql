-- Makes the snapshot that follows snap, with another 1% changed, and loads one of the two.
CREATE TABLE tomorrow (LIKE snap);
INSERT INTO tomorrow SELECT id, registered, tier, name, email, mobile, balance + (dice(id, 10, 100) = 0)::int FROM snap;
SELECT zipper_merge('h', :'first', :'first_day', 'snapshot');
VACUUM (FREEZE, ANALYZE) tomorrow, h;
