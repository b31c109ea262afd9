#pragma once

#include <optional>
#include <string>

#include "cli/formats/time_units.h"
#include "cli/input/json.h"
#include "cli/spelling.h"

namespace zipper::cli {

// The type that holds a field of this schema. Empty if there is no schema.
[[nodiscard]] std::string sql_type(const Json& schema);

// Undoes Debezium's encodings of one field: by the event's schema, or without one by the type of the table's column.
class FieldDecoder {
 public:
  FieldDecoder(std::string name, const Column& column, const Options& options);

  void decode(const Json& json, const Json& schema, Connector connector, Value& value);

 private:
  [[nodiscard]] bool is_placeholder(const Json& json) const;
  void decode_array(const Json& json, const Json& schema, Value& value);
  std::optional<std::string> by_schema(const Json& json, const Json& schema) const;
  std::optional<std::string> by_column(const Json& json);
  std::optional<std::string> decimal_by_column(std::string_view text);
  [[nodiscard]] std::optional<std::string> by_members(const Json& json) const;
  std::string bytes_by_column(std::string_view text);
  [[nodiscard]] std::string bytes_of(std::string_view base64) const;
  [[nodiscard]] std::string decimal(std::string_view base64, std::optional<std::int64_t> scale) const;
  [[noreturn]] void refuse(const std::string& problem) const;

  std::string name_;
  const Column* column_;
  std::string placeholder_;
  Connector connector_ = Connector::kUnknown;
  TimeUnits units_;
  std::string bytes_encoding_;  // As it was given, or has shown itself.
  bool seen_base64_ = false;
  std::string seen_digits_;  // A decimal that was taken as it stood, but could be base64.
};

}  // namespace zipper::cli
