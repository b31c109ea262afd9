#include "cli/stream/stopping.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>
#include <thread>

namespace zipper::cli {
namespace {

using namespace std::chrono_literals;

constexpr unsigned kSecondsToStop = 5;
constexpr std::chrono::milliseconds kFirstPause = 250ms;
constexpr std::chrono::milliseconds kLongestPause = 30s;

std::atomic<bool> is_asked = false;
std::atomic<int> exit_status = kExitDone;

extern "C" void ask_to_stop(int /*signal*/) {
  if (!is_asked.exchange(true)) alarm(kSecondsToStop);
}

extern "C" void stop_now(int /*signal*/) { _exit(exit_status); }

// Lost connections, conflicts with other transactions, servers that shut down or start, and a slot that its last reader
// has yet to release.
bool is_passing(const std::string& state) {
  return (state.starts_with("08") && state != sqlstate::kProtocolViolation) || state.starts_with("40") ||
         state.starts_with("57P") || state == sqlstate::kInUse;
}

}  // namespace

void catch_stop_signals(int status) {
  exit_status = status;
  for (const int signal : {SIGTERM, SIGINT}) static_cast<void>(std::signal(signal, ask_to_stop));
  static_cast<void>(std::signal(SIGALRM, stop_now));
}

bool is_stop_asked() { return is_asked; }

void throw_if_stopped() {
  if (is_asked) throw Stopped();
}

void pause_for(Clock::duration time) {
  for (const Clock::time_point end = Clock::now() + time; !is_asked && Clock::now() < end;) {
    std::this_thread::sleep_for(std::min<Clock::duration>(end - Clock::now(), 50ms));
  }
  throw_if_stopped();
}

void with_retries(std::optional<int> most_tries, const std::function<void()>& work) {
  std::chrono::milliseconds pause = kFirstPause;
  for (int failures = 0;; pause = std::min(2 * pause, kLongestPause)) {
    const Clock::time_point began = Clock::now();
    try {
      return work();
    } catch (const Refusal& error) {
      throw_if_stopped();
      if (!is_passing(error.sqlstate()) || ++failures == most_tries) throw;
      if (Clock::now() - began > kLongestPause) pause = kFirstPause;
      std::cerr << "zipper: " << error.what() << "\nzipper: trying again in "
                << std::chrono::duration<double>(pause).count() << " s\n";
    }
    pause_for(pause);
  }
}

}  // namespace zipper::cli
