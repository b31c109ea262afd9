-- Key 1 has 10,000 versions, and every other key has one.
CREATE EXTENSION zipper;
CREATE TABLE h (LIKE snap);
SELECT zipper_track('h', 'id', grain => 'timestamptz');
CREATE TEMP VIEW first_day AS SELECT id, registered, tier, name, email, mobile, balance FROM versions;
SELECT zipper_merge('h', 'first_day', '2020-01-01');

CREATE TEMP TABLE changes AS
SELECT id, registered, tier, name, email, mobile, balance + n AS balance,
       timestamptz '2020-01-01' + n * interval '1 hour' AS changed_at
FROM h, generate_series(1, 9999) n WHERE id = 1;
SELECT zipper_merge('h', 'changes', date_column => 'changed_at');
