#include "cli/stream/definition.h"

#include <algorithm>

#include "cli/stream/json_fields.h"

namespace zipper::cli {

// Types with an OID below 10000 are built in. Those of them that name a catalog's rows mean nothing on another server.
// to_jsonb reads the columns that only some versions have.
const char* const kDefinitionsSql = R"(
WITH RECURSIVE parts(root, oid, attached_by) AS (
  SELECT oid, oid, '' FROM pg_class WHERE oid = ANY ($1::oid[])
  UNION ALL
  SELECT root, inhrelid, attached_by || i.xmin || ' '
  FROM parts JOIN pg_class c ON c.oid = parts.oid AND relkind = 'p' JOIN pg_inherits i ON inhparent = c.oid
), heaps AS (
  SELECT root, c.oid, attached_by, relfilenode, relkind, relpersistence, relreplident
  FROM parts JOIN pg_class c USING (oid) WHERE relkind <> 'p'
), keys AS (
  SELECT indrelid, indexrelid, indisprimary, indisreplident, (
    SELECT jsonb_agg(attname ORDER BY place)
    FROM unnest(indkey[0:indnkeyatts - 1]) WITH ORDINALITY k(number, place)
      JOIN pg_attribute ON (attrelid, attnum) = (indrelid, number)
    HAVING bool_and(attnotnull)) AS columns
  FROM pg_index
  WHERE indrelid = ANY (ARRAY(SELECT oid FROM parts)) AND indisunique AND indimmediate AND indisvalid
    AND indpred IS NULL AND indexprs IS NULL
)
SELECT jsonb_build_object(
  'oid', c.oid, 'name', c.oid::regclass::text, 'bare_name', relname, 'is_partitioned', relkind = 'p',
  'is_partition', relispartition, 'last_number', relnatts, 'has_row_security', row_security_active(c.oid),
  'columns', (
    SELECT jsonb_agg(jsonb_build_object(
      'number', attnum, 'name', attname, 'type', atttypid, 'modifier', atttypmod, 'altered_by', a.xmin::text,
      'is_readable', has_column_privilege(c.oid, attnum, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE'),
      'has_unwritten_default', atthasmissing OR relkind = 'p' AND EXISTS (
        SELECT FROM heaps h JOIN pg_attribute p ON p.attrelid = h.oid
        WHERE root = c.oid AND p.attname = a.attname AND p.atthasmissing),
      'kept_as', (
        WITH RECURSIVE under(type, modifier, arrays, depth) AS (
          SELECT atttypid, atttypmod, 0, 0
          UNION ALL
          SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, CASE typtype WHEN 'd' THEN typtypmod ELSE modifier END,
            arrays + (typtype <> 'd')::int, depth + 1
          FROM under JOIN pg_type t ON t.oid = type
          WHERE typtype = 'd' OR typinput = 'array_in'::regproc)
        SELECT CASE WHEN arrays > 1 THEN 'text'
          WHEN type < 10000 AND typtype IN ('b', 'r', 'm') AND typname !~ '^(reg|aclitem|pg_(?!lsn|snapshot))'
            THEN format_type(type, modifier) || repeat('[]', arrays)
          WHEN arrays = 1 AND typdelim = ',' THEN 'text[]' ELSE 'text' END
        FROM under JOIN pg_type t ON t.oid = type ORDER BY depth DESC LIMIT 1),
      'spellings', CASE WHEN atttypid >= 10000 THEN (
        WITH RECURSIVE within(type) AS (
          SELECT atttypid
          UNION
          SELECT part FROM within JOIN pg_type t ON t.oid = type, LATERAL (
            SELECT typbasetype UNION ALL SELECT typelem
            UNION ALL SELECT rngsubtype FROM pg_range WHERE type IN (rngtypid, rngmultitypid)
            UNION ALL SELECT f.atttypid FROM pg_attribute f WHERE f.attrelid = typrelid) inner_types(part)
          WHERE part >= 10000)
        SELECT jsonb_agg(spelling ORDER BY spelling) FROM within JOIN pg_type t ON t.oid = type, LATERAL (
          SELECT e.oid || ' ' || e.xmin FROM pg_enum e WHERE enumtypid = type
          UNION ALL
          SELECT type || ':' || string_agg(f.attnum::text, ' ' ORDER BY f.attnum) FROM pg_attribute f
          WHERE f.attrelid = typrelid AND f.attnum > 0 AND NOT f.attisdropped HAVING count(*) > 0) spellings(spelling))
        END) ORDER BY attnum)
    FROM pg_attribute a
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
      AND (attgenerated = '' OR attgenerated = 's' AND current_setting('server_version_num')::int >= 180000)),
  'heaps', (
    SELECT jsonb_agg(jsonb_build_object(
      'oid', h.oid, 'name', h.oid::regclass::text, 'file', h.relfilenode, 'attached_by', attached_by,
      'is_logged', h.relkind = 'r' AND h.relpersistence = 'p', 'has_full_identity', h.relreplident = 'f',
      'identity', (
        SELECT columns FROM keys
        WHERE indrelid = h.oid AND CASE h.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END))
      ORDER BY h.oid)
    FROM heaps h WHERE root = c.oid),
  'keys', (
    SELECT jsonb_agg(columns ORDER BY indisprimary DESC, indexrelid) FROM keys
    WHERE indrelid = c.oid AND columns IS NOT NULL),
  'has_primary_key', EXISTS (SELECT FROM keys WHERE indrelid = c.oid AND indisprimary),
  'has_deferrable_key', EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND NOT indimmediate),
  'has_virtual_column', EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 'v' AND NOT attisdropped),
  'published', CASE WHEN pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot
      AND coalesce(to_jsonb(p) ->> 'pubgencols', 's') = 's'
      AND to_jsonb(r) ->> 'prqual' IS NULL AND to_jsonb(r) ->> 'prattrs' IS NULL THEN r.oid || ' ' || p.xmin END,
  'is_in_publication', r.oid IS NOT NULL,
  'may_publish', pg_has_role(relowner, 'USAGE') AND coalesce(pg_has_role(pubowner, 'USAGE'), true))
FROM pg_class c LEFT JOIN pg_publication p ON pubname = $2
  LEFT JOIN pg_publication_rel r ON (prpubid, prrelid) = (p.oid, c.oid)
WHERE c.oid = ANY ($1::oid[]) AND relkind IN ('r', 'p'))";

const Heap* Definition::heap(Oid heap_oid) const {
  const auto found = std::ranges::lower_bound(heaps, heap_oid, {}, &Heap::oid);
  return found != heaps.end() && found->oid == heap_oid ? &*found : nullptr;
}

const SourceColumn* Definition::column(int number) const {
  const auto found = std::ranges::find(columns, number, &SourceColumn::number);
  return found != columns.end() ? &*found : nullptr;
}

const SourceColumn* Definition::column(const std::string& column_name) const {
  const auto found =
      std::ranges::find(columns, column_name, [](const SourceColumn& each) { return each.attribute.name; });
  return found != columns.end() ? &*found : nullptr;
}

Definition parse_definition(const std::string& json) {
  JsonParser parser;
  const Json& table = parser.parse(json.empty() ? "{}" : json);
  Definition definition;
  definition.json = json;
  definition.oid = number_of(table["oid"]);
  definition.name = table["name"].text;
  definition.bare_name = table["bare_name"].text;
  definition.is_partitioned = is_true(table["is_partitioned"]);
  definition.is_partition = is_true(table["is_partition"]);
  definition.last_number = number_of(table["last_number"]);
  definition.has_primary_key = is_true(table["has_primary_key"]);
  definition.has_deferrable_key = is_true(table["has_deferrable_key"]);
  definition.has_virtual_column = is_true(table["has_virtual_column"]);
  definition.has_row_security = is_true(table["has_row_security"]);
  definition.published = table["published"].text;
  definition.is_in_publication = is_true(table["is_in_publication"]);
  definition.may_publish = is_true(table["may_publish"]);
  for (const Json& column : table["columns"].items) {
    definition.columns.push_back({static_cast<int>(number_of(column["number"])), attribute_of(column),
                                  std::string(column["kept_as"].text), std::string(column["altered_by"].text),
                                  is_true(column["has_unwritten_default"]), is_true(column["is_readable"]),
                                  names_of(column["spellings"])});
  }
  for (const Json& heap : table["heaps"].items) {
    definition.heaps.push_back({static_cast<Oid>(number_of(heap["oid"])), std::string(heap["name"].text),
                                std::string(heap["file"].text), std::string(heap["attached_by"].text),
                                is_true(heap["is_logged"]), is_true(heap["has_full_identity"]),
                                names_of(heap["identity"])});
  }
  for (const Json& key : table["keys"].items) definition.keys.push_back(names_of(key));
  return definition;
}

}  // namespace zipper::cli
