#include "catalog/origin_clock.h"

namespace zipper {
namespace {

char* clock_setting = nullptr;

}  // namespace

void define_origin_setting(const char* name, char** value) {
  DefineCustomStringVariable(name, "Set by zipper, for the shards of a distributed table.", nullptr, value, "",
                             PGC_USERSET, GUC_NO_SHOW_ALL | GUC_NOT_IN_SAMPLE | GUC_DISALLOW_IN_FILE, nullptr, nullptr,
                             nullptr);
}

void define_origin_clock() { define_origin_setting(kOriginClock, &clock_setting); }

TimestampTz origin_clock() {
  if (*clock_setting == '\0') return 0;
  // The limit keeps it from moving the latest writable time.
  return std::min<TimestampTz>(strtoll(clock_setting, nullptr, 10),
                               GetCurrentStatementStartTimestamp() + USECS_PER_MINUTE);
}

}  // namespace zipper
