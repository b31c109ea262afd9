#include "cli/stream/replication.h"

#include <poll.h>

#include <climits>

#include "cli/names.h"
#include "cli/stream/connections.h"

namespace zipper::cli {
namespace {

using namespace std::chrono_literals;
using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

constexpr auto kPulse = 500ms;
constexpr auto kGlance = 100ms;
constexpr auto kSlow = 2s;

}  // namespace

Replication::Replication(const std::string& conninfo) : connection_(connect(source_options(conninfo, true))) {
  run(kPinSettings);
}

Replication::~Replication() { stop_pulse(); }

void Replication::fail(const PGresult* result) const {
  const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char* reason = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (state == nullptr || reason == nullptr)
    throw Refusal("the connection to the source was lost", sqlstate::kConnectionLost);
  const char* hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
  const Refusal refusal("the source says: " + printable(reason), state);
  throw hint != nullptr ? refusal.with_hint(printable(hint)) : refusal;
}

bool Replication::await_input(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  pollfd socket{PQsocket(connection_.get()), POLLIN, 0};
  if (socket.fd < 0) fail(nullptr);
  lock.unlock();
  if (poll(&socket, 1, static_cast<int>(patience.count())) <= 0) return false;
  lock.lock();
  if (PQconsumeInput(connection_.get()) != 1) fail(nullptr);
  return true;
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
  pulse_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    while (!ending_.wait_for(lock, kPulse, [this] { return is_ending_; })) send_status();
  });
}

std::optional<std::string_view> Replication::receive(std::chrono::milliseconds patience) {
  do {
    const std::lock_guard lock(mutex_);
    char* bytes = nullptr;
    const int size = PQgetCopyData(connection_.get(), &bytes, 1);
    message_.reset(bytes);
    if (size > 0) return std::string_view(bytes, size);
    if (size < 0) fail(Result(PQgetResult(connection_.get()), PQclear).get());
  } while (await_input(patience));
  return std::nullopt;
}

void Replication::acknowledge(Lsn stored) {
  const std::lock_guard lock(mutex_);
  acknowledged_ = stored;
  send_status();
}

// It gives one place as written, flushed and applied, no time, and asks for no reply. A failure shows at the next read.
void Replication::send_status() {
  std::string status = "r";
  for (const Lsn number : {acknowledged_, acknowledged_, acknowledged_, Lsn{0}}) {
    for (std::size_t byte = sizeof number; byte-- > 0;) status += static_cast<char>(number >> (byte * CHAR_BIT));
  }
  status += '\0';
  if (PQputCopyData(connection_.get(), status.data(), static_cast<int>(status.size())) == 1) PQflush(connection_.get());
}

void Replication::stop_pulse() {
  if (!pulse_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  ending_.notify_one();
  pulse_.join();
}

void Replication::finish() {
  stop_pulse();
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
