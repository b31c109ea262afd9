#include "cli/server/database.h"

#include <libpq-events.h>
#include <sys/socket.h>

#include <algorithm>
#include <iostream>
#include <optional>
#include <sstream>

#include "cli/errors.h"
#include "cli/server/pqxx_versions.h"

namespace zipper::cli {
namespace {

using RawResult = std::unique_ptr<PGresult, void (*)(PGresult*)>;

// Local to the transaction, so that they hold behind a pooler too. With the last, Ctrl-C also ends the server's work.
constexpr const char* kSettings =
    "SET LOCAL DateStyle = 'ISO, MDY'; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 1;"
    "SET LOCAL client_connection_check_interval = '1s'";

std::string tidied(std::string_view message) {
  constexpr std::string_view kSeverity = "ERROR:";
  if (message.starts_with(kSeverity)) message.remove_prefix(kSeverity.size());
  // libpq quotes the statement, which the user never wrote, and points into it on a second line.
  std::string text(trimmed(message));
  if (const std::size_t quote = text.find("\nLINE "); quote != std::string::npos) {
    if (const std::size_t pointer = text.find("  ^", quote); pointer != std::string::npos) {
      text.erase(quote, text.find('\n', pointer) - quote);
    }
  }
  // It may quote a file's value, whatever that holds.
  constexpr std::size_t kShownBytes = 1000;
  Names lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(printable(clipped(line, kShownBytes)) + (line.size() > kShownBytes ? "..." : ""));
  }
  return join(lines, "\n");
}

[[noreturn]] void refuse_lost(std::string_view message) {
  throw Refusal("the connection to the server was lost\nDETAIL:  " + tidied(message.substr(0, message.find('\n'))),
                sqlstate::kConnectionLost);
}

void print_notice(void* /*unused*/, const PGresult* notice) { std::cerr << PQresultErrorMessage(notice); }

// libpqxx's exceptions lose the SQLSTATE of a deadlock, a serialization failure and more. libpq shows each result here
// first.
int note_sqlstate(PGEventId event, void* details, void* sqlstate) {
  if (event != PGEVT_RESULTCREATE) return 1;
  const char* state = PQresultErrorField(static_cast<PGEventResultCreate*>(details)->result, PG_DIAG_SQLSTATE);
  if (state != nullptr) *static_cast<std::string*>(sqlstate) = state;
  return 1;
}

}  // namespace

struct Database::State {
  explicit State(RawConnection opened) : raw(opened.get()), connection(adopt(std::move(opened))) {
    PQsetNoticeReceiver(raw, print_notice, nullptr);
    PQregisterEventProc(raw, note_sqlstate, "zipper", &last_sqlstate);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { end_transaction(); }

  void end_transaction() {
    // A rollback would first read all the rows that are left.
    if (copies_out) shutdown(PQsocket(raw), SHUT_RDWR);
    work.reset();
  }

  template <typename Action>
  auto in_transaction(Action action) {
    last_sqlstate.clear();
    try {
      if (!work) work.emplace(connection).exec(kSettings);
      return action(*work);
    } catch (const pqxx::in_doubt_error&) {
      throw Refusal("the connection was lost during the commit, which may have happened\nHINT:  A rerun is safe.",
                    sqlstate::kCommitInDoubt);
    } catch (const pqxx::failure& error) {
      if (!connection.is_open() || PQstatus(raw) != CONNECTION_OK) refuse_lost(error.what());
      throw ServerError(tidied(error.what()), last_sqlstate.empty() ? sqlstate::kInternal : last_sqlstate);
    }
  }

  // For what libpqxx cannot do.
  PGconn* raw_in_transaction() {
    return in_transaction([&](pqxx::work& /*work*/) { return raw; });
  }

  RawResult start(const std::string& sql, const std::vector<std::string>& parameters) {
    std::vector<const char*> values(parameters.size());
    std::ranges::transform(parameters, values.begin(), &std::string::c_str);
    const int count = static_cast<int>(values.size());
    return {PQexecParams(raw_in_transaction(), sql.c_str(), count, nullptr, values.data(), nullptr, nullptr, 0),
            PQclear};
  }

  std::optional<std::string_view> next_copied(bool waits) {
    char* row = nullptr;
    int bytes = PQgetCopyData(raw, &row, waits ? 0 : 1);
    if (bytes == 0) bytes = PQconsumeInput(raw) == 1 ? PQgetCopyData(raw, &row, 1) : -2;
    if (bytes == 0) return std::nullopt;
    copied_row.reset(row);
    if (bytes > 0) return std::string_view(row, bytes);
    copies_out = false;
    expect(PGRES_COMMAND_OK, {PQgetResult(raw), PQclear});
    return std::string_view();
  }

  // Reads the outcome of such a statement, and leaves the connection ready for the next statement.
  void expect(ExecStatusType status, const RawResult& result) const {
    if (PQresultStatus(result.get()) != PGRES_COPY_IN && PQresultStatus(result.get()) != PGRES_COPY_OUT) {
      while (PQstatus(raw) == CONNECTION_OK && RawResult(PQgetResult(raw), PQclear)) {
      }
    }
    if (PQresultStatus(result.get()) == status) return;
    if (PQstatus(raw) != CONNECTION_OK) refuse_lost(PQerrorMessage(raw));
    const char* state = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
    throw ServerError(tidied(PQresultErrorMessage(result.get())), state != nullptr ? state : sqlstate::kInternal);
  }

  PGconn* raw;
  std::string last_sqlstate;
  bool copies_out = false;
  std::unique_ptr<char, void (*)(void*)> copied_row{nullptr, PQfreemem};
  Connection connection;
  std::optional<pqxx::work> work;
};

Database::Database(const ConnectionOptions& options) : state_(std::make_unique<State>(connect(options))) {}

Database::~Database() = default;

std::vector<Row> Database::query(const std::string& sql, const std::vector<std::string>& parameters) {
  const pqxx::result result = state_->in_transaction([&](pqxx::work& work) { return execute(work, sql, parameters); });
  std::vector<Row> rows;
  for (const auto& fields : result) {
    Row& row = rows.emplace_back();
    for (const auto& field : fields) row.push_back(field.is_null() ? Cell() : Cell(field.c_str()));
  }
  return rows;
}

std::string Database::value(const std::string& sql, const std::vector<std::string>& parameters) {
  const std::vector<Row> rows = query(sql, parameters);
  return rows.empty() ? "" : rows.front().front().value_or("");
}

void Database::for_each_row(const std::string& sql, const std::vector<std::string>& parameters,
                            const std::function<void(const Row&)>& visit) {
  // Every row is wanted, so the plan that ends first beats the one that starts first.
  query("SET LOCAL cursor_tuple_fraction = 1");
  query("DECLARE result NO SCROLL CURSOR FOR " + sql, parameters);
  for (std::vector<Row> rows; !(rows = query("FETCH 1000 FROM result")).empty();) {
    for (const Row& row : rows) visit(row);
  }
  query("CLOSE result");
}

void Database::copy_in(const std::string& sql, const std::function<bool(std::string&)>& produce,
                       const std::vector<std::string>& parameters) {
  constexpr std::size_t kBatchBytes = std::size_t{64} * 1024;
  PGconn* raw = state_->raw_in_transaction();
  state_->expect(PGRES_COPY_IN, state_->start(sql, parameters));
  try {
    std::string batch;
    for (bool more = true; more; batch.clear()) {
      while (more && batch.size() < kBatchBytes) more = produce(batch);
      // libpq reports a failed write only at the next read.
      if (PQputCopyData(raw, batch.data(), static_cast<int>(batch.size())) != 1 || PQconsumeInput(raw) != 1) break;
    }
  } catch (...) {
    PQputCopyEnd(raw, "the file was refused");
    state_->expect(PGRES_FATAL_ERROR, {PQgetResult(raw), PQclear});
    throw;
  }
  PQputCopyEnd(raw, nullptr);
  state_->expect(PGRES_COMMAND_OK, {PQgetResult(raw), PQclear});
}

std::vector<ResultColumn> Database::describe(const std::string& sql) {
  PGconn* raw = state_->raw_in_transaction();
  state_->expect(PGRES_COMMAND_OK, {PQprepare(raw, "", sql.c_str(), 0, nullptr), PQclear});
  const RawResult result(PQdescribePrepared(raw, ""), PQclear);
  state_->expect(PGRES_COMMAND_OK, result);
  std::vector<ResultColumn> columns(PQnfields(result.get()));
  for (int index = 0; index < std::ssize(columns); ++index) {
    columns[index] = {PQfname(result.get(), index), PQftype(result.get(), index), PQfmod(result.get(), index)};
  }
  return columns;
}

void Database::copy_out(const std::string& sql) {
  state_->expect(PGRES_COPY_OUT, {PQexec(state_->raw_in_transaction(), sql.c_str()), PQclear});
  state_->copies_out = true;
}

bool Database::may_copy_out(const std::string& sql, const std::vector<std::string>& parameters) {
  const RawResult result = state_->start(sql, parameters);
  state_->copies_out = PQresultStatus(result.get()) == PGRES_COPY_OUT;
  if (!state_->copies_out) state_->expect(PGRES_COMMAND_OK, result);
  return state_->copies_out;
}

std::string_view Database::next_copied() { return state_->next_copied(true).value_or(""); }

std::optional<std::string_view> Database::next_copied_if_ready() { return state_->next_copied(false); }

std::size_t Database::copy_to(const std::string& sql, Database& target, const std::string& target_sql) {
  copy_out(sql);
  std::size_t rows = 0;
  target.copy_in(target_sql, [&](std::string& batch) {
    const std::string_view row = next_copied();
    batch += row;
    rows += row.empty() ? 0 : 1;
    return !row.empty();
  });
  return rows;
}

std::string Database::address() const {
  return std::string(PQhost(state_->raw)) + ":" + PQport(state_->raw) + "/" + PQdb(state_->raw);
}

void Database::commit() {
  state_->in_transaction([](pqxx::work& work) { work.commit(); });
  state_->work.reset();
}

void Database::rollback() { state_->end_transaction(); }

}  // namespace zipper::cli
