#pragma once

#include <span>
#include <string>

#include "cli/input/plain_line.h"
#include "core/value_forms.h"

namespace zipper::cli {

// Appends a row as src/merge/sent_rows.h takes it. If a value is not in the usual spelling of its column's form, the
// row is left out and the result is false, unless `may_send_text`.
bool append_sent_row(std::string& out, PlainFields values, std::span<const core::ValueForm> forms, bool may_send_text);

}  // namespace zipper::cli
