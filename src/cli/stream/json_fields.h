// Reading the JSON in which a stream keeps what it knows of its tables. A member that is missing reads as empty.
#pragma once

#include "cli/input/json.h"
#include "cli/stream/pgoutput.h"
#include "cli/text.h"

namespace zipper::cli {

inline bool is_true(const Json& value) { return value.text == "true"; }

inline std::int64_t number_of(const Json& value) { return to_integer(value.text).value_or(0); }

inline Names names_of(const Json& list) {
  Names names;
  for (const Json& item : list.items) names.emplace_back(item.text);
  return names;
}

inline pgoutput::Attribute attribute_of(const Json& column) {
  return {std::string(column["name"].text), static_cast<pgoutput::Oid>(number_of(column["type"])),
          static_cast<std::int32_t>(number_of(column["modifier"]))};
}

}  // namespace zipper::cli
