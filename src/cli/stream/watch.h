// Looks at the source's catalog for what its log does not say.
#pragma once

#include "cli/stream/histories.h"
#include "cli/stream/source.h"
#include "cli/stream/verdict.h"

namespace zipper::cli {

// What a history needs, once the stream has come as far as the table's live definition.
struct Finding {
  enum class Need : std::uint8_t { kNothing, kColumns, kCopy, kClosing, kStop };

  Need need = Need::kNothing;
  Verdict verdict{};
};

// Why the table cannot be copied as it is now, whether it is published or not.
[[nodiscard]] std::optional<Fault> fault_of(const StreamedTable& table, bool needs_copy = true);
[[nodiscard]] Finding examine(const StreamedTable& table);

// Reads the definitions anew, and opens the gaps that they show.
void look(SourceServer& source, Histories& histories);
[[nodiscard]] bool has_needs(const Stream& stream);

// Takes the definition as the one that the history is right for, at that time.
void settle(Stream& stream, StreamedTable& table, const Definition& definition, Instant at);

}  // namespace zipper::cli
