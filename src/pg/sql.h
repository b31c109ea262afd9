// Running SQL from the module, and spelling relations and types in it.
#pragma once

#include "pg/memory.h"
#include "pg/names.h"

namespace zipper {

inline constexpr const char* kInternalSchema = "zipper_internal";

// A bound value.
struct Parameter {
  Oid type;
  Datum value;
  bool is_null = false;
};

inline Parameter oid_parameter(Oid value) { return {OIDOID, ObjectIdGetDatum(value)}; }
inline Parameter bigint_parameter(int64 value) { return {INT8OID, Int64GetDatum(value)}; }
inline Parameter time_parameter(TimestampTz time) { return {TIMESTAMPTZOID, TimestampTzGetDatum(time)}; }
inline Parameter boolean_parameter(bool value) { return {BOOLOID, BoolGetDatum(value)}; }
inline Parameter text_parameter(const char* value) {
  return {TEXTOID, value == nullptr ? 0 : CStringGetTextDatum(value), value == nullptr};
}
Parameter array_parameter(Oid element_type, std::span<Datum> values);
// Of an array without NULLs.
std::span<Datum> elements_of(Datum array);

// Users' triggers expect the caller's search_path. A statement that runs under it must qualify every name, operators
// too.
enum class Path : std::uint8_t { kPinned, kCallers };
// For running as the relation's owner, whom only a caller with the same rights may lend a search_path.
Path path_for_owner_of(Oid relation);
// Whether the search_path holds only pg_catalog, and the temporary schema that cannot be left out.
bool is_path_pinned();

// An SPI connection. Results last until close(); the caller's memory context stays the current one.
class Sql {
 public:
  // With a role, statements run as that role, under any further SECURITY_ flags.
  explicit Sql(Oid role = InvalidOid, int security = 0, Path path = Path::kPinned);
  void close();

  // Returns the number of rows. Reads what is committed now, at any isolation level.
  uint64 run(const char* statement, std::span<const Parameter> parameters = {});
  uint64 run(const char* statement, std::initializer_list<Parameter> parameters) {
    return run(statement, std::span(parameters.begin(), parameters.size()));
  }
  NullableDatum value(uint64 row, int column) const;
  // In the caller's context; nullptr for NULL.
  char* text(uint64 row, int column) const;

 private:
  SPITupleTable* result_ = nullptr;
  int settings_level_;
  Oid outer_role_ = InvalidOid;
  int outer_security_ = 0;
};

// Runs one statement that returns nothing.
void run_sql(const char* statement, Oid role = InvalidOid, Path path = Path::kPinned);

// Makes values print in the form that every session reads back alike, until the level is given to restore_settings().
int use_portable_output();
void restore_settings(int level);
// Until restore_settings(), or Sql::close(), for a level that is open.
void set_until_restored(const char* setting, const char* value);
void set_for_transaction(const char* setting, const char* value);

// Schema-qualified and quoted.
const char* qualified_name(Oid relation);
// The name of something that belongs with the relation, as in <table>_history, cut to fit.
const char* name_beside(Oid relation, const char* suffix);
// A name in the relation's schema, qualified and quoted.
const char* in_schema_of(Oid relation, const char* name);
Oid relation_owner(Oid relation);
// Runs ALTER TABLE as the table's owner.
void alter_table(Oid relation, const char* action);
// A table of zipper's own.
Oid internal_relation(const char* name);
// The column's type with its modifier and collation, as a column definition needs them.
const char* column_type(const FormData_pg_attribute& column);
// Of a column that exists.
FormData_pg_attribute attribute_of(Oid relation, const char* name);

}  // namespace zipper
