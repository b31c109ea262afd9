-- The shape of a dbt snapshot run (check strategy, hard deletes invalidated): a staging table from three joins, an
-- UPDATE joined on the md5 version id, an INSERT.
SELECT string_agg(format('c.%1$s != s.%1$s OR (c.%1$s IS NULL) != (s.%1$s IS NULL)', name), ' OR ') AS changed
FROM unnest('{registered, tier, name, email, mobile, balance}'::text[]) name \gset
BEGIN;
CREATE TEMP TABLE staging ON COMMIT DROP AS
WITH source AS (SELECT * FROM :src),
current_rows AS (SELECT *, id AS k FROM dbt_snap WHERE dbt_valid_to IS NULL),
for_insert AS (
  SELECT *, id AS k, :'day'::timestamp AS updated_at, :'day'::timestamp AS valid_from, NULL::timestamp AS valid_to,
         md5(coalesce(id::varchar, '') || '|' || coalesce(:'day'::timestamp::varchar, '')) AS scd_id
  FROM source),
for_close AS (
  SELECT *, id AS k, :'day'::timestamp AS updated_at, :'day'::timestamp AS valid_from, :'day'::timestamp AS valid_to
  FROM source)
SELECT 'insert' AS change, s.* FROM for_insert s LEFT JOIN current_rows c ON c.k = s.k
WHERE c.k IS NULL OR (c.k IS NOT NULL AND (:changed))
UNION ALL
SELECT 'update', s.*, c.dbt_scd_id FROM for_close s JOIN current_rows c ON c.k = s.k WHERE (:changed)
UNION ALL
SELECT 'delete', s.*, :'day', :'day', :'day', c.dbt_scd_id
FROM current_rows c LEFT JOIN (SELECT *, id AS k FROM source) s ON c.k = s.k WHERE s.k IS NULL;
UPDATE dbt_snap t SET dbt_valid_to = s.valid_to FROM staging s
WHERE s.scd_id = t.dbt_scd_id AND s.change IN ('update', 'delete') AND t.dbt_valid_to IS NULL;
INSERT INTO dbt_snap
SELECT id, registered, tier, name, email, mobile, balance, scd_id, updated_at, valid_from, valid_to
FROM staging WHERE change = 'insert';
COMMIT;
