#pragma once

// When and where a change was made, from the `source` of its event.

#include <optional>
#include <string>

#include "cli/formats/reader.h"
#include "cli/input/json.h"

namespace zipper::cli {

enum class Connector { kUnknown, kPostgres, kMysql, kSqlServer, kOracle };

// By its name, or else by the form of its position.
[[nodiscard]] Connector connector_of(const Json& source);

// The time of a source, or of the envelope. Some connectors give a snapshot's rows the time 0, which is none.
[[nodiscard]] std::optional<std::string> event_time(const Json& object);

// The place in the source's log, as one number that rises.
[[nodiscard]] std::optional<std::string> event_position(const Json& source);

// The flags of core/event_kind.h that the source's `snapshot` stands for.
[[nodiscard]] unsigned snapshot_kind(const Json& source);

// For one of several sequence columns: the field of its name. A row that a snapshot read (`is_read`) may have none.
[[nodiscard]] Value sequence_value(const Json& source, bool is_read, const std::string& name, const Column& column);

}  // namespace zipper::cli
