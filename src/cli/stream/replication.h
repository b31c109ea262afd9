// A replication connection to the source.
#pragma once

#include <atomic>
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
  void acknowledge(Lsn stored) { acknowledged_ = stored; }
  // Waits a moment for the source to take in the last acknowledgement, and to release the slot.
  void finish();

 private:
  [[noreturn]] void fail(const PGresult* result) const;
  void await_input(std::chrono::milliseconds patience);
  void relay();
  void read_ahead();
  void send_status(Lsn stored);
  void stop_relay();

  RawConnection connection_;
  // The messages that receive() gives next, each after its size.
  std::string taken_;
  std::size_t given_ = 0;

  // From start() on, a second thread has the connection. While the first waits for the target, it reads ahead, so that
  // both servers work at once. It also repeats the acknowledgement, as a walsender hangs up on a silent reader.
  std::thread relay_;
  std::atomic<Lsn> acknowledged_ = 0;
  std::atomic<bool> is_ending_ = false;
  // The mutex guards the next two.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string arrived_;
  std::exception_ptr failure_;
};

}  // namespace zipper::cli
