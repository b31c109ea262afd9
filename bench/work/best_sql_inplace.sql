-- Updates the current row in place, which is HOT where its page has room, and inserts a closed copy.
\ir begin_merge.psql
CREATE TEMP TABLE delta ON COMMIT DROP AS
SELECT c.tid, s.*, c.id AS old_id, c.registered AS old_registered, c.tier AS old_tier, c.name AS old_name,
       c.email AS old_email, c.mobile AS old_mobile, c.balance AS old_balance, c.start_date AS old_start
:differences;

SET LOCAL enable_hashjoin = off;
SET LOCAL enable_mergejoin = off;
UPDATE h SET registered = d.registered, tier = d.tier, name = d.name, email = d.email, mobile = d.mobile,
             balance = d.balance, start_date = :'day'
FROM delta d WHERE h.ctid = d.tid AND d.id IS NOT NULL;

\if :full
UPDATE h SET end_date = :'day'::date - 1, is_current = false
WHERE ctid = ANY (ARRAY(SELECT tid FROM delta WHERE id IS NULL));
\endif

INSERT INTO h
SELECT old_id, old_registered, old_tier, old_name, old_email, old_mobile, old_balance, old_start, :'day'::date - 1, false
FROM delta WHERE id = old_id
UNION ALL
SELECT id, registered, tier, name, email, mobile, balance, :'day', '9999-12-31', true FROM delta WHERE tid IS NULL
ORDER BY 1;
COMMIT;
