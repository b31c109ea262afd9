-- A superuser narrows who may use the extension's objects, among them the functions that later gain arguments.
REVOKE EXECUTE ON FUNCTION zipper_merge, zipper_track, zipper_follow, zipper_retract, zipper_erase FROM PUBLIC;
GRANT EXECUTE ON FUNCTION zipper_merge TO loader;
GRANT EXECUTE ON FUNCTION zipper_track, zipper_follow, zipper_retract, zipper_erase TO keeper WITH GRANT OPTION;
-- A dump names each of these, also those that later releases lack.
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA zipper_internal TO loader;
GRANT SELECT ON ALL TABLES IN SCHEMA zipper_internal TO loader;
REVOKE SELECT ON zipper_tables FROM PUBLIC;
GRANT SELECT ON zipper_tables TO analyst;
