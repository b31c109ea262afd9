// Gives a history's column another type, where its past values keep their meaning.
#pragma once

#include "catalog/table.h"

namespace zipper {

// How ALTER TABLE made the source's new values from its old ones.
enum class Recast : std::uint8_t { kCast, kThroughText, kExpression };

// Reads the USING clause as it was parsed; nullptr if there was none.
Recast recast_by(const Node* clause, const char* column);
// Whether that clause does no more than cast, round or shorten the column.
bool keeps_meaning(const Node* clause, const char* column);

// Gives the history's column the type of `to`. Returns false, having changed nothing, if that would lose or falsify a
// past value. A key has no other way, and is refused then.
bool convert_past(const Table& history, const FormData_pg_attribute& to, Recast recast);
// For a column whose type is about to be dropped.
void keep_as_text(Oid history, const char* column);

}  // namespace zipper
