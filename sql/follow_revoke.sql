-- A role that loses a right on a followed table loses it on the history too.
\set VERBOSITY sqlstate
\pset format unaligned
\pset tuples_only on
SET client_min_messages = warning;
SET datestyle = ISO;
SET timezone = 'UTC';
CREATE SCHEMA follow_revoke;
SET search_path = follow_revoke, public;
CREATE ROLE regress_zipper_bi;
CREATE ROLE regress_zipper_aide;
CREATE ROLE regress_zipper_auditor;
GRANT USAGE ON SCHEMA follow_revoke TO PUBLIC;
CREATE VIEW granted AS
SELECT string_agg(concat(replace(grantee::regrole::text, 'regress_zipper_', ''), ' ', privilege_type, '(' || attname || ')',
                         CASE WHEN is_grantable THEN '*' END), ', ' ORDER BY grantee::regrole::text COLLATE "C", privilege_type, attname)
FROM pg_class c, LATERAL (SELECT NULL, relacl UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = c.oid) l (attname, acl),
  aclexplode(acl)
WHERE c.oid = to_regclass('t_history') AND grantee <> relowner;

ALTER DEFAULT PRIVILEGES IN SCHEMA follow_revoke GRANT SELECT, UPDATE ON TABLES TO regress_zipper_bi WITH GRANT OPTION;
CREATE TABLE t (k int PRIMARY KEY, secret text);
SELECT zipper_follow('t');
GRANT SELECT ON t_history TO regress_zipper_auditor;
SET ROLE regress_zipper_bi;
GRANT SELECT ON t, t_history TO regress_zipper_aide;
RESET ROLE;
TABLE granted;

-- Only that right goes, and only from a role that had it on the source.
REVOKE UPDATE ON t FROM regress_zipper_bi;
REVOKE ALL ON t FROM regress_zipper_auditor;
TABLE granted;
REVOKE GRANT OPTION FOR SELECT ON t FROM regress_zipper_bi CASCADE;
TABLE granted;
-- A right that the role still has in another way stays, until that way goes too. Here the auditor has it that way as well.
GRANT SELECT ON t TO PUBLIC;
REVOKE SELECT ON t FROM regress_zipper_bi;
TABLE granted;
REVOKE SELECT ON t FROM PUBLIC;
TABLE granted;
SET ROLE regress_zipper_bi;
TABLE t_history;
SELECT * FROM zipper_changes('t', '-infinity', now());
SELECT * FROM zipper_gaps('t');
SELECT count(*) FROM zipper_health;
RESET ROLE;

GRANT SELECT (k, secret) ON t, t_history TO regress_zipper_bi;
REVOKE SELECT (secret) ON t FROM regress_zipper_bi;
TABLE granted;

-- With the history in another schema.
CREATE SCHEMA follow_revoke_past;
ALTER TABLE t_history SET SCHEMA follow_revoke_past;
SET search_path = follow_revoke, follow_revoke_past, public;
GRANT SELECT ON t, t_history TO regress_zipper_aide;
REVOKE ALL ON ALL TABLES IN SCHEMA follow_revoke FROM regress_zipper_aide, regress_zipper_bi;
TABLE granted;

-- A table that was tracked before it became a history gets row security too.
CREATE TABLE s (k int PRIMARY KEY);
CREATE TABLE s_history (k int PRIMARY KEY);
SELECT zipper_track('s_history', grain => 'timestamptz');
ALTER TABLE s ENABLE ROW LEVEL SECURITY;
SELECT zipper_follow('s');
SELECT relrowsecurity FROM pg_class WHERE oid = 's_history'::regclass;

DROP SCHEMA follow_revoke, follow_revoke_past CASCADE;
DROP ROLE regress_zipper_bi, regress_zipper_aide, regress_zipper_auditor;
