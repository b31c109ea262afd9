# A followed table against the C extension temporal_tables, which Debian does not package. It must be installed, or
# TEMPORAL_TABLES must be the absolute path of a folder in which it was built for this PostgreSQL.

offer_temporal_tables

script versioned <<'SQL'
\i prepare/app.psql
CREATE EXTENSION temporal_tables;
ALTER TABLE app ADD sys_period tstzrange NOT NULL DEFAULT tstzrange(clock_timestamp(), NULL);
CREATE TABLE app_history (LIKE app);
CREATE INDEX ON app_history (id, upper(sys_period));
CREATE TRIGGER versioning BEFORE INSERT OR UPDATE OR DELETE ON app
FOR EACH ROW EXECUTE FUNCTION versioning('sys_period', 'app_history', true);

CREATE VIEW h AS
SELECT id, registered, tier, name, email, mobile, balance, NULL::date AS start_date, NULL::date AS end_date,
       upper_inf(sys_period) AS is_current
FROM (TABLE app UNION ALL TABLE app_history) versions;
SQL

shell_script single_updates <<'SH'
pgbench -n -M prepared -t $((keys / 10)) -D keys="$keys" -D n=0 -f - >/dev/null <<'SQL'
\set id 1 + permute(:n, :keys, 1)
\set n :n + 1
UPDATE app SET mobile = '13000000000', balance = :n WHERE id = :id;
SQL
SH

script update_fifth <<<"UPDATE app SET mobile = '13000000000', balance = balance + 1 WHERE id % 5 = 0"

work "Single-row UPDATEs of a followed table in pgbench, $((keys / 20)) transactions" keys=$((keys / 2)) elsewhere=true
method zipper_follow - followed:flat single_updates
method temporal_tables 1.1 versioned:flat single_updates needs=temporal_tables
measure

work 'One UPDATE of a fifth of a followed table' keys=$((keys / 2))
method zipper_follow - followed:flat update_fifth
method temporal_tables 1.5 versioned:flat update_fifth needs=temporal_tables
measure
