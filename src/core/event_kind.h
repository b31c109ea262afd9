// What the command tells the server of a change event, beside its row. The numbers are stored.
#pragma once

#include <cstdint>

namespace zipper::core {

// Flags. An event with none of them is an update with a position.
using EventKind = std::uint16_t;
inline constexpr EventKind kEventDeletes = 1;
inline constexpr EventKind kEventCreates = 2;
// A row that a snapshot read, and the first and the last one of the table's snapshot.
inline constexpr EventKind kEventIsRead = 4;
inline constexpr EventKind kEventIsFirst = 8;
inline constexpr EventKind kEventIsLast = 16;
inline constexpr EventKind kEventTruncates = 32;
inline constexpr EventKind kEventLacksPosition = 64;
// A deletion that comes before any row of its position, wherever their lines stand.
inline constexpr EventKind kEventComesFirst = 128;
// The column of kinds has 15 further bits from this one on. They tell apart events that have the same row.
inline constexpr unsigned kEventDigestShift = 16;

// The columns that an event has beside those of its row.
inline constexpr const char* kEventTimeColumn = "zipper:time";
inline constexpr const char* kEventDeletesColumn = "zipper:deleted";
inline constexpr const char* kEventKindColumn = "zipper:kind";
// Unless the table has a sequence to take it.
inline constexpr const char* kEventPositionColumn = "zipper:position";

}  // namespace zipper::core
