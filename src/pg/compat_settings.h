// The differences between PostgreSQL's versions in finding a setting's definition.
#pragma once

#include "pg/postgres.h"

extern "C" {
#include <utils/guc_tables.h>
}

namespace zipper::compat {

// For one of PostgreSQL's own, spelled as in pg_settings.
inline config_string& string_setting(const char* name) {
#if PG_VERSION_NUM >= 160000
  config_generic* setting = find_option(name, false, false, ERROR);
#else
  const std::span all(get_guc_variables(), GetNumConfigOptions());
  config_generic* setting =
      *std::ranges::find_if(all, [&](const config_generic* each) { return strcmp(each->name, name) == 0; });
#endif
  Assert(setting->vartype == PGC_STRING);
  return *reinterpret_cast<config_string*>(setting);
}

}  // namespace zipper::compat
