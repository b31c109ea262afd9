// How a streamed history and its view know each other: the history has a constraint trigger FROM the view, which a dump
// keeps and a DROP of either takes along.
#pragma once

#include "catalog/table.h"

namespace zipper {

inline constexpr const char* kStreamedViewFunction = "streams";

// The view with the source's columns, or InvalidOid. It outlasts the stream. Takes no lock.
Oid streamed_view(Oid history);
// The other way round.
Oid history_of_streamed_view(Oid view);

}  // namespace zipper
