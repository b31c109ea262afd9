-- For tables that differ from each other: the current rows must be those of the source, or the cast fails.
SELECT (CASE WHEN loaded = source THEN '{}' ELSE 'the current rows differ from the source' END)::jsonb AS checksum
FROM (SELECT sum(hash_record_extended((id, registered, tier, name, email, mobile, balance), 0)) AS loaded
      FROM h WHERE is_current) _,
     (SELECT sum(hash_record_extended(s, 0)) AS source FROM :src s) __ \gset
