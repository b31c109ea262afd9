#include "pg/internal_names.h"

#include "pg/sql.h"

namespace zipper {
namespace {

struct Answer {
  uint64 generation;
  Oid object;
  NameData name;  // empty for a function of another schema
};

// A question has one place among them, and takes it from whichever was there.
constexpr std::size_t kPlaces = 127;
std::array<Answer, kPlaces> relations{};
std::array<Answer, kPlaces> functions{};

uint64 generation = 1;
bool is_watching = false;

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

Oid find_internal_relation(const char* name) {
  Answer& kept = relations.at(string_hash(name, NAMEDATALEN) % kPlaces);
  if (kept.generation == generation && strcmp(NameStr(kept.name), name) == 0) return kept.object;
  Answer found{catalog_generation(), InvalidOid, {}};
  found.object = get_relname_relid(name, get_namespace_oid(kInternalSchema, true));
  namestrcpy(&found.name, name);
  kept = found;
  return found.object;
}

bool is_internal_function(Oid function, const char* name) {
  Answer& kept = functions.at(function % kPlaces);
  if (kept.generation != generation || kept.object != function) {
    Answer found{catalog_generation(), function, {}};
    const Oid schema = get_namespace_oid(kInternalSchema, true);
    if (OidIsValid(schema) && get_func_namespace(function) == schema) namestrcpy(&found.name, get_func_name(function));
    kept = found;
  }
  return name != nullptr ? strcmp(NameStr(kept.name), name) == 0 : *NameStr(kept.name) != '\0';
}

}  // namespace zipper
