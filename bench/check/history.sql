-- Methods that stamp rows by the clock show NULL dates, and are compared without them.
SELECT jsonb_build_object(
  'versions', count(*),
  'values', sum(hash_record_extended((:key, registered, tier, name, email, mobile, balance, is_current), 0)),
  'periods', sum(hash_record_extended((:key, balance, start_date, end_date), 0)) FILTER (WHERE start_date IS NOT NULL)
) AS checksum FROM h \gset
