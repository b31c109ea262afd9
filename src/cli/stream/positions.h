// Places in the source's log, and times as its protocol gives them.
#pragma once

#include <cstdint>
#include <string>

namespace zipper::cli {

using Lsn = std::uint64_t;

[[nodiscard]] Lsn read_lsn(const std::string& text);
[[nodiscard]] std::string lsn_text(Lsn lsn);

// Microseconds since the start of the year 2000, in UTC.
using Instant = std::int64_t;

inline constexpr Instant kSecond = 1'000'000;
inline constexpr Instant kDay = 86'400 * kSecond;

// SQL that gives a timestamptz as an Instant, and the reader of its result.
[[nodiscard]] std::string instant_sql(const std::string& expression);
[[nodiscard]] Instant read_instant(const std::string& text);
// As PostgreSQL reads it under any settings.
[[nodiscard]] std::string instant_text(Instant instant);

}  // namespace zipper::cli
