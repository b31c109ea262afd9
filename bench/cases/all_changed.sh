script all_changed <<'SQL'
CREATE TABLE changed AS
SELECT id, registered, tier, name, email, mobile, (balance + 1)::numeric(12, 2) AS balance FROM snap;
VACUUM (FREEZE, ANALYZE) changed;
SQL

work 'Snapshot, every row changed' setup=all_changed src=changed day=2023-01-02 full=true
method zipper - tracked merge
joined best_sql 1 plain best_sql
measure
