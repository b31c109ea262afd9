// The rules for columns that open no version: in an ignored column a version has the value of its own last
// observation, and in an overwritten one that of the key's last.
#pragma once

#include "core/timeline.h"

namespace zipper::core {

enum class Uncompared : std::uint8_t { kIgnored, kOverwritten, kSequence };

class Values {
 public:
  // Whether the table has ignored or overwritten columns.
  virtual bool has_uncompared() const = 0;
  // `value` with those columns taken from `from`. It is `value` itself where that changes nothing.
  virtual ValueId take(ValueId value, Uncompared columns, ValueId from) = 0;

 protected:
  ~Values() = default;
};

// Completes what observe() planned for the same arguments. An overwritten value reaches only the versions given.
void keep_newest_values(Plan& plan, std::span<const Version> versions, std::span<const Observation> observations,
                        KeyFacts& facts, Values& values);

}  // namespace zipper::core
