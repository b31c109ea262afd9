#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>
#include <string>

namespace zipper::cli {

// As protocol.h describes. Returns the number of rows.
std::int64_t write_parquet(std::span<char*> arguments);

// The SQL type that write_parquet recorded for the field. Empty if there is none, or if it is not PostgreSQL's own.
[[nodiscard]] std::string declared_type(const arrow::Field& field);

}  // namespace zipper::cli
