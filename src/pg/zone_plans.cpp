#include "pg/zone_plans.h"

#include "pg/compat_settings.h"

namespace zipper {
namespace {

// A plan can depend only on functions and types, so it depends on a function that does not exist.
constexpr uint32 kZoneHash = 0x7a6f6e65;

GucStringAssignHook assign_zone = nullptr;

// Also called when a transaction aborts, and so must not fail or read a catalog.
void assign_zone_and_invalidate(const char* name, void* extra) {
  const pg_tz* before = session_timezone;
  assign_zone(name, extra);
  if (session_timezone != before) CallSyscacheCallbacks(PROCOID, kZoneHash);
}

}  // namespace

List* depend_on_time_zone(List* dependencies) {
  if (assign_zone == nullptr)
    assign_zone = std::exchange(compat::string_setting("TimeZone").assign_hook, assign_zone_and_invalidate);
  PlanInvalItem* item = makeNode(PlanInvalItem);
  item->cacheId = PROCOID;
  item->hashValue = kZoneHash;
  return lappend(dependencies, item);
}

}  // namespace zipper
