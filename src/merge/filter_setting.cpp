#include "merge/filter_setting.h"

#include "pg/postgres.h"

namespace zipper {
namespace {

constexpr std::array<config_enum_entry, 4> kChoices{{{"auto", static_cast<int>(FilterUse::kAuto), false},
                                                     {"on", static_cast<int>(FilterUse::kOn), false},
                                                     {"off", static_cast<int>(FilterUse::kOff), false},
                                                     {nullptr, 0, false}}};

int setting = static_cast<int>(FilterUse::kAuto);

}  // namespace

void define_filter_setting() {
  DefineCustomEnumVariable("zipper.sieve", "Sets whether a merge scans the table for unchanged rows.",
                           "For tests. The result is the same either way.", &setting, setting, kChoices.data(),
                           PGC_USERSET, GUC_NOT_IN_SAMPLE, nullptr, nullptr, nullptr);
}

FilterUse filter_use() { return static_cast<FilterUse>(setting); }

}  // namespace zipper
