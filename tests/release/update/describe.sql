-- The extension's objects, without anything that may differ between equal databases.
SELECT extversion, extconfig::regclass[], extcondition FROM pg_extension WHERE extname = 'zipper';

CREATE TEMP VIEW members AS
SELECT classid, objid, pg_describe_object(classid, objid, 0) AS name
FROM pg_depend JOIN pg_extension e ON e.oid = refobjid AND refclassid = e.tableoid
WHERE extname = 'zipper' AND deptype = 'e';

SELECT name, obj_description(objid, classid::regclass::name) FROM members ORDER BY name;
SELECT name, nspacl FROM members JOIN pg_namespace n ON (n.tableoid, n.oid) = (classid, objid) ORDER BY name;
SELECT name, proacl, CASE WHEN prokind <> 'a' THEN pg_get_functiondef(objid) END
FROM members JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid) ORDER BY name;
SELECT name, relacl, reloptions, relpersistence, relrowsecurity, relreplident, pg_get_partkeydef(objid),
       ARRAY(SELECT (polname, pg_get_expr(polqual, polrelid))::text FROM pg_policy WHERE polrelid = objid ORDER BY 1),
       pg_get_viewdef(objid),
       ARRAY(SELECT (attname, format_type(atttypid, atttypmod), attnotnull, attstorage, attcompression, attstattarget,
                     attacl, pg_get_expr(adbin, adrelid))::text
             FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
             WHERE attrelid = objid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
       ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = objid ORDER BY 1),
       ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = objid ORDER BY 1),
       ARRAY(SELECT (pg_get_triggerdef(oid), tgenabled)::text FROM pg_trigger WHERE tgrelid = objid AND NOT tgisinternal ORDER BY 1)
FROM members JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid) ORDER BY name;

SELECT name, typinput, typoutput, typreceive, typsend, typlen, typbyval, typalign, typstorage, typacl
FROM members JOIN pg_type t ON (t.tableoid, t.oid) = (classid, objid) ORDER BY name;
SELECT name, castfunc::regproc, castcontext, castmethod
FROM members JOIN pg_cast c ON (c.tableoid, c.oid) = (classid, objid) ORDER BY name;
SELECT name, pg_describe_object(refclassid, refobjid, refobjsubid), deptype
FROM members JOIN pg_depend USING (classid, objid) ORDER BY 1, 2, 3;
-- A dump has the grants that differ from these.
SELECT name, objsubid, initprivs FROM members JOIN pg_init_privs ON (classoid, objoid) = (classid, objid) ORDER BY 1, 2;
SELECT obj_description(oid) FROM pg_extension WHERE extname = 'zipper';
SELECT evtname, evtevent, evtenabled, evttags, evtfoid::regproc FROM pg_event_trigger ORDER BY 1;
