#include "pg/internal_names.h"

#include "pg/sql.h"

namespace zipper {
namespace {

uint64 generation = 1;
bool is_watching = false;

// InvalidOid while the extension is missing.
Oid internal_schema() {
  static Oid schema = InvalidOid;
  static uint64 found_in = 0;
  if (const uint64 now = catalog_generation(); found_in != now) {
    schema = get_namespace_oid(kInternalSchema, true);
    found_in = now;
  }
  return schema;
}

}  // namespace

uint64 catalog_generation() {
  if (!std::exchange(is_watching, true)) {
    for (const int cache : {NAMESPACEOID, RELNAMENSP, PROCOID}) {
      CacheRegisterSyscacheCallback(
          cache, [](Datum /*unused*/, int /*cache*/, uint32 /*hash*/) { ++generation; }, 0);
    }
  }
  return generation;
}

Oid find_internal_relation(const char* name) { return get_relname_relid(name, internal_schema()); }

List* internal_name(const char* name) {
  return lappend(lappend(NIL, makeString(pstrdup(kInternalSchema))), makeString(pstrdup(name)));
}

Oid internal_function(const char* name, std::initializer_list<Oid> types, bool may_be_missing) {
  return LookupFuncName(internal_name(name), static_cast<int>(types.size()), types.begin(), may_be_missing);
}

bool is_internal_function(Oid function, const char* name) {
  const Oid schema = internal_schema();
  HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
  if (tuple == nullptr) return false;
  const auto* found = reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple));
  const bool is_it = found->pronamespace == schema && (name == nullptr || strcmp(NameStr(found->proname), name) == 0);
  ReleaseSysCache(tuple);
  return is_it;
}

}  // namespace zipper
