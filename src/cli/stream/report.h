// What the commands print of a stream's copies and problems.
#pragma once

#include "cli/stream/sync.h"

namespace zipper::cli {

// A line for each table.
void print_outcomes(const Outcomes& outcomes, bool is_trial, bool json);
// On standard error. Tells whether the table has one.
bool print_problem(const StreamedTable& table);

// Refuses a stream whose "init" did not finish.
void require_begun(const Stream& stream);
// For a stream that cannot go on from its stored place.
[[noreturn]] void refuse_loss(const Stream& stream, const std::string& loss);

}  // namespace zipper::cli
