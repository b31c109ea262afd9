#pragma once

// ORC's values come from its own library. Arrow's reader would give timestamps in nanoseconds, which end in 2262.

#include <cstdint>
#include <orc/Type.hh>
#include <orc/Vector.hh>
#include <string>

#include "cli/arrow/protocol.h"

namespace zipper::cli {

// Appends one value's text, and says what kind it is.
arrow_protocol::Tag append_orc_value(const orc::Type& type, const orc::ColumnVectorBatch& batch, std::uint64_t index,
                                     std::string& out);

}  // namespace zipper::cli
