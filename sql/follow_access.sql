-- A history has the owner of its source, and opens to nobody what the source keeps from them.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_access;
SET search_path = follow_access, public;

CREATE ROLE regress_old;
CREATE ROLE regress_new;
CREATE ROLE regress_reader;
CREATE ROLE regress_outsider;
GRANT ALL ON SCHEMA follow_access TO PUBLIC;
CREATE VIEW owners AS
  SELECT relname, relowner::regrole FROM pg_class WHERE relname ~ '^f($|_history)' AND relkind IN ('r', 'v')
    AND relnamespace = 'follow_access'::regnamespace ORDER BY 1;

SET ROLE regress_old;
CREATE TABLE f (k int PRIMARY KEY);
SELECT zipper_follow('f');
SELECT zipper_create_views('f_history');
RESET ROLE;
ALTER TABLE f OWNER TO regress_new;
DROP OWNED BY regress_old;
TABLE owners;
-- The source's owner cannot take back a history that was given away.
ALTER TABLE f_history OWNER TO regress_outsider;
GRANT regress_old TO regress_new;
SET ROLE regress_new;
ALTER TABLE f OWNER TO regress_old;
RESET ROLE;
SELECT * FROM owners LIMIT 2;
INSERT INTO f VALUES (1);
DROP OWNED BY regress_old;
SELECT k, zipper_asof(h, now()) FROM f_history h;

-- Default privileges give only what the source gives.
SET ROLE regress_new;
CREATE TABLE g (k int PRIMARY KEY, v text);
GRANT SELECT ON g TO regress_reader;
GRANT SELECT (k) ON g TO regress_outsider;
ALTER DEFAULT PRIVILEGES IN SCHEMA follow_access GRANT SELECT, DELETE ON TABLES TO regress_reader WITH GRANT OPTION;
ALTER DEFAULT PRIVILEGES IN SCHEMA follow_access GRANT SELECT ON TABLES TO regress_outsider, PUBLIC;
SELECT zipper_follow('g');
SELECT grantee::regrole, privilege_type, is_grantable FROM pg_class, aclexplode(relacl)
WHERE oid = 'g_history'::regclass AND grantee <> relowner;

-- Row security hides the whole history until it gets a policy, and writes are still recorded.
CREATE TABLE tenants (k int PRIMARY KEY, tenant name, v text);
INSERT INTO tenants VALUES (1, 'regress_reader', 'a'), (2, 'regress_outsider', 'a');
GRANT UPDATE ON tenants TO regress_reader;
ALTER TABLE tenants ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON tenants USING (tenant = current_user);
SELECT zipper_follow('tenants');
SET ROLE regress_reader;
UPDATE tenants SET v = 'b';
SELECT count(*) FROM tenants_history;
SET ROLE regress_new;
CREATE POLICY own ON tenants_history USING (tenant = current_user);
SET ROLE regress_reader;
SELECT k, v FROM tenants_history ORDER BY start_date;

-- It is passed on later too, and when forced. Migrations and new settings still reach every row.
SET ROLE regress_new;
INSERT INTO g VALUES (1, 'a');
ALTER TABLE g ENABLE ROW LEVEL SECURITY;
SELECT count(*) FROM g_history;
ALTER TABLE g FORCE ROW LEVEL SECURITY;
SELECT count(*) FROM g_history;
ALTER TABLE g ADD w int DEFAULT 1;
SELECT zipper_follow('g', exclude => 'v', on_alter => 'in_place');
ALTER TABLE g ADD n serial, ALTER w TYPE bigint;
-- Lifting it is for each table on its own.
ALTER TABLE g DISABLE ROW LEVEL SECURITY;
SELECT count(*) FROM g_history;
DROP TABLE g;
RESET ROLE;
SELECT k, w, n, zipper_asof(h, now()) FROM g_history h ORDER BY start_date;

-- A history that zipper_follow did not make gets row security too.
CREATE TABLE h (k int PRIMARY KEY);
CREATE TABLE h_history (k int PRIMARY KEY);
SELECT zipper_track('h_history'), zipper_follow('h');
ALTER TABLE h ENABLE ROW LEVEL SECURITY;
SELECT zipper_follow('h');
SELECT relrowsecurity FROM pg_class WHERE oid = 'h_history'::regclass;

DROP SCHEMA follow_access CASCADE;
DROP ROLE regress_old, regress_new, regress_reader, regress_outsider;
