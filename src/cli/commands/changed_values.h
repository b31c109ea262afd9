#pragma once

namespace zipper::cli {

// SQL that words the columns, old and new of an update, as in: price 3 -> 0. It is NULL for any other change.
inline constexpr const char* kChangedValues = R"(
    (SELECT string_agg(format('%s %s -> %s', name, left((old -> name)::text, 40), left((new -> name)::text, 40)), ', ')
     FROM unnest(columns) name))";

}  // namespace zipper::cli
