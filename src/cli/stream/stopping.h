// Ending a stream's command on a signal, and trying its work again after a passing fault.
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "cli/errors.h"

namespace zipper::cli {

using Clock = std::chrono::steady_clock;

// For a command that somebody waits for. The pauses between them add up to 8 seconds.
inline constexpr int kMostTries = 6;

class Stopped : public Refusal {
 public:
  Stopped() : Refusal("stopped by a signal", sqlstate::kCancelled) {}
};

// From now on, SIGTERM and SIGINT ask for a stop. If a server then keeps the command waiting for some seconds, it exits
// with `status` where it stands, which loses nothing.
void catch_stop_signals(int status);
[[nodiscard]] bool is_stop_asked();
void throw_if_stopped();
// It throws Stopped too.
void pause_for(Clock::duration time);

// Calls `work` again, with growing pauses, if a connection is lost or a table changed under it. Without
// `most_tries` that never ends.
void with_retries(std::optional<int> most_tries, const std::function<void()>& work);

}  // namespace zipper::cli
