\ir app.psql
CREATE EXTENSION zipper;
SELECT zipper_follow('app');

CREATE VIEW h AS
SELECT id, registered, tier, name, email, mobile, balance, NULL::date AS start_date, NULL::date AS end_date,
       end_date > '9000-01-01' AS is_current
FROM app_history;
