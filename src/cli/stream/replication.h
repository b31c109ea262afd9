// A replication connection to the source.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "cli/server/connect.h"
#include "cli/stream/positions.h"
#include "cli/stream/stopping.h"
#include "cli/text.h"

namespace zipper::cli {

class Replication {
 public:
  explicit Replication(const std::string& conninfo);
  Replication(const Replication&) = delete;
  Replication& operator=(const Replication&) = delete;
  ~Replication();

  [[nodiscard]] int server_process() const { return PQbackendPID(connection_.get()); }

  // Returns the command's first row. `when_slow` is called once if it takes some seconds.
  Names run(const std::string& command, const std::function<void()>& when_slow = {});

  // The source then sends all transactions that commit at `from` or later.
  void start(const std::string& slot, const std::string& publication, Lsn from);
  // The next message, which lasts until the next call. It is empty if none comes within `patience`.
  std::optional<std::string_view> receive(std::chrono::milliseconds patience);
  // Lets the source remove its log before that place.
  void acknowledge(Lsn stored);
  // Waits a moment for the source to take in the last acknowledgement, and to release the slot.
  void finish();

 private:
  [[noreturn]] void fail(const PGresult* result) const;
  bool await_input(std::chrono::milliseconds patience);
  void send_status();
  void stop_pulse();

  RawConnection connection_;
  std::unique_ptr<char, void (*)(void*)> message_{nullptr, PQfreemem};

  // A walsender hangs up on a silent reader. So a second thread repeats the acknowledgement, also while the first waits
  // for the target. The mutex guards the connection and these members.
  std::mutex mutex_;
  std::condition_variable ending_;
  bool is_ending_ = false;
  Lsn acknowledged_ = 0;
  std::thread pulse_;
};

}  // namespace zipper::cli
