-- A dbt snapshot table, with the two indexes that its queries can use. dbt makes none by itself.
CREATE TABLE dbt_snap AS
SELECT id, registered, tier, name, email, mobile, balance,
       md5(id || '|' || start_date) AS dbt_scd_id, start_date::timestamp AS dbt_updated_at,
       start_date::timestamp AS dbt_valid_from, (nullif(end_date, '9999-12-31') + 1)::timestamp AS dbt_valid_to
FROM versions ORDER BY start_date, id;
CREATE UNIQUE INDEX ON dbt_snap (dbt_scd_id);
CREATE INDEX ON dbt_snap (id) WHERE dbt_valid_to IS NULL;

CREATE VIEW h AS
SELECT id, registered, tier, name, email, mobile, balance, dbt_valid_from::date AS start_date,
       coalesce(dbt_valid_to::date - 1, '9999-12-31') AS end_date, dbt_valid_to IS NULL AS is_current
FROM dbt_snap;
