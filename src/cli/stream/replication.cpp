#include "cli/stream/replication.h"

#include <poll.h>

#include <climits>
#include <cstring>

#include "cli/names.h"
#include "cli/stream/connections.h"

namespace zipper::cli {
namespace {

using namespace std::chrono_literals;
using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

constexpr auto kPulse = 500ms;
constexpr auto kGlance = 20ms;
constexpr auto kSlow = 2s;
constexpr std::size_t kReadAheadBytes = std::size_t{16} << 20;
constexpr std::size_t kHandOverBytes = std::size_t{64} << 10;

}  // namespace

Replication::Replication(const std::string& conninfo) : connection_(connect(source_options(conninfo, true))) {
  run(kPinSettings);
}

Replication::~Replication() { stop_relay(); }

void Replication::fail(const PGresult* result) const {
  const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char* reason = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (state == nullptr || reason == nullptr)
    throw Refusal("the connection to the source was lost", sqlstate::kConnectionLost);
  const char* hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
  const Refusal refusal("the source says: " + printable(reason), state);
  throw hint != nullptr ? refusal.with_hint(printable(hint)) : refusal;
}

void Replication::await_input(std::chrono::milliseconds patience) {
  pollfd socket{PQsocket(connection_.get()), POLLIN, 0};
  if (socket.fd < 0) fail(nullptr);
  if (poll(&socket, 1, static_cast<int>(patience.count())) > 0 && PQconsumeInput(connection_.get()) != 1) fail(nullptr);
}

Names Replication::run(const std::string& command, const std::function<void()>& when_slow) {
  PGconn* connection = connection_.get();
  if (PQsendQuery(connection, command.c_str()) != 1) fail(nullptr);
  Clock::time_point slow_at = when_slow ? Clock::now() + kSlow : Clock::time_point::max();
  while (PQisBusy(connection) != 0) {
    if (is_stop_asked()) cancel(connection);
    throw_if_stopped();
    if (Clock::now() > slow_at) {
      slow_at = Clock::time_point::max();
      when_slow();
    }
    await_input(kGlance);
  }
  const Result result(PQgetResult(connection), PQclear);
  const ExecStatusType status = PQresultStatus(result.get());
  if (status == PGRES_COPY_BOTH) return {};
  if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK) fail(result.get());
  while (Result(PQgetResult(connection), PQclear)) {
  }
  Names row;
  for (int column = 0; PQntuples(result.get()) > 0 && column < PQnfields(result.get()); ++column) {
    row.emplace_back(PQgetvalue(result.get(), 0, column));
  }
  return row;
}

void Replication::start(const std::string& slot, const std::string& publication, Lsn from) {
  run("START_REPLICATION SLOT " + quote_name(slot) + " LOGICAL " + lsn_text(from) +
      " (proto_version '1', messages 'true', publication_names " + quote_text(quote_name(publication)) + ")");
  acknowledged_ = from;
  relay_ = std::thread([this] { relay(); });
}

void Replication::relay() {
  try {
    Lsn reported = acknowledged_;
    for (Clock::time_point reported_at = Clock::now(); !is_ending_;) {
      read_ahead();
      if (reported == acknowledged_ && Clock::now() - reported_at < kPulse) continue;
      reported = acknowledged_;
      reported_at = Clock::now();
      send_status(reported);
    }
  } catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
    changed_.notify_all();
  }
}

void Replication::read_ahead() {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, kGlance, [this] { return arrived_.size() < kReadAheadBytes; })) return;
  char* bytes = nullptr;
  int size = 0;
  while ((size = PQgetCopyData(connection_.get(), &bytes, 1)) > 0) {
    const std::unique_ptr<char, void (*)(void*)> message(bytes, PQfreemem);
    arrived_.append(reinterpret_cast<const char*>(&size), sizeof size).append(bytes, size);
  }
  const bool has_much = arrived_.size() >= kHandOverBytes;
  lock.unlock();
  if (has_much) changed_.notify_all();
  if (size < 0) fail(Result(PQgetResult(connection_.get()), PQclear).get());
  await_input(kGlance);
}

// Waking for each message would cost more than reading it, so a trickle is taken when the patience ends.
std::optional<std::string_view> Replication::receive(std::chrono::milliseconds patience) {
  if (given_ == taken_.size()) {
    taken_.clear();
    given_ = 0;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, patience, [this] { return arrived_.size() >= kHandOverBytes || failure_; });
    if (arrived_.empty() && failure_) std::rethrow_exception(failure_);
    if (arrived_.empty()) return std::nullopt;
    taken_.swap(arrived_);
    changed_.notify_all();
  }
  int size = 0;
  std::memcpy(&size, &taken_[given_], sizeof size);
  const std::string_view message = std::string_view(taken_).substr(given_ + sizeof size, size);
  given_ += sizeof size + size;
  return message;
}

// It gives one place as written, flushed and applied, no time, and asks for no reply. A failure shows at the next read.
void Replication::send_status(Lsn stored) {
  std::string status = "r";
  for (const Lsn number : {stored, stored, stored, Lsn{0}}) {
    for (std::size_t byte = sizeof number; byte-- > 0;) status += static_cast<char>(number >> (byte * CHAR_BIT));
  }
  status += '\0';
  if (PQputCopyData(connection_.get(), status.data(), static_cast<int>(status.size())) == 1) PQflush(connection_.get());
}

void Replication::stop_relay() {
  is_ending_ = true;
  if (relay_.joinable()) relay_.join();
}

void Replication::finish() {
  stop_relay();
  send_status(acknowledged_);
  PGconn* connection = connection_.get();
  if (PQputCopyEnd(connection, nullptr) != 1) return;
  bool is_copying = true;
  for (const Clock::time_point end = Clock::now() + kSlow; Clock::now() < end;) {
    char* bytes = nullptr;
    const int size = is_copying ? PQgetCopyData(connection, &bytes, 1) : 0;
    PQfreemem(bytes);
    if (size > 0) continue;
    is_copying = is_copying && size == 0;
    if (!is_copying && PQisBusy(connection) == 0) return;
    pollfd socket{PQsocket(connection), POLLIN, 0};
    if (poll(&socket, 1, kGlance.count()) > 0 && PQconsumeInput(connection) != 1) return;
  }
}

}  // namespace zipper::cli
