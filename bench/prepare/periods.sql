\ir app.psql
CREATE EXTENSION periods CASCADE;
SELECT periods.add_system_time_period('app');
SELECT periods.add_system_versioning('app');
INSERT INTO app_history
SELECT id, registered, tier, name, email, mobile, balance, start_date, end_date + 1 FROM versions WHERE NOT is_current;

CREATE VIEW h AS
SELECT id, registered, tier, name, email, mobile, balance, NULL::date AS start_date, NULL::date AS end_date,
       system_time_end = 'infinity' AS is_current
FROM app_with_history;
