// Running SQL from the module, and spelling names in it.
#pragma once

#include "pg/memory.h"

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

// Runs `work` in a subtransaction that is then rolled back. What it allocates stays.
void run_and_undo(Callback<> work);

// Whether `work` runs without an error about data, names, types or the state of an object. What it does is undone.
bool succeeds(Callback<> work);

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

using Names = Vector<const char*>;
// Reads a list of columns in SQL's spelling; `argument` is for the error message.
Names parse_names(const char* list, const char* argument);
// An argument that names one column plainly, as the relation has it. Where it has no such column but has the one
// that SQL would read, as in 'DT' or '"Load Date"', that is meant. Passes nullptr on.
const char* column_argument(const char* name, Oid relation);
const char* join_names(std::span<const char* const> names);
bool has_name(std::span<const char* const> names, const char* name);
// In any order.
bool same_names(std::span<const char* const> left, std::span<const char* const> right);

inline const char* column_sql(const char* alias, const char* column) {
  return psprintf("%s.%s", alias, quote_identifier(column));
}

// What `spell` makes of each item, with the separator in between.
template <typename Items, typename Spell>
const char* join_sql(const Items& items, const char* separator, Spell&& spell) {
  StringInfoData list;
  initStringInfo(&list);
  for (const auto& item : items) appendStringInfo(&list, "%s%s", list.len > 0 ? separator : "", spell(item));
  return list.data;
}

}  // namespace zipper
