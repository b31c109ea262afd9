#include "cli/server/database.h"

#include <sys/socket.h>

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

}  // namespace

struct Database::State {
  explicit State(RawConnection opened) : raw(opened.get()), connection(adopt(std::move(opened))) {
    PQsetNoticeReceiver(raw, print_notice, nullptr);
  }

  template <typename Action>
  auto in_transaction(Action action) {
    try {
      if (!work) work.emplace(connection).exec(kSettings);
      return action(*work);
    } catch (const pqxx::in_doubt_error&) {
      throw Refusal("the connection was lost during the commit, which may have happened\nHINT:  A rerun is safe.",
                    sqlstate::kCommitInDoubt);
    } catch (const pqxx::failure& error) {
      if (!connection.is_open()) refuse_lost(error.what());
      throw ServerError(tidied(error.what()), sqlstate_of(error));
    }
  }

  // Reads the outcome of a COPY, and leaves the connection ready for the next statement.
  void expect(ExecStatusType status, const RawResult& result) const {
    if (PQresultStatus(result.get()) != PGRES_COPY_IN && PQresultStatus(result.get()) != PGRES_COPY_OUT) {
      while (PQstatus(raw) == CONNECTION_OK && RawResult(PQgetResult(raw), PQclear)) {
      }
    }
    if (PQresultStatus(result.get()) == status) return;
    if (PQstatus(raw) != CONNECTION_OK) refuse_lost(PQerrorMessage(raw));
    const char* state = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
    throw Refusal(tidied(PQresultErrorMessage(result.get())), state != nullptr ? state : sqlstate::kInternal);
  }

  PGconn* raw;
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

void Database::copy_in(const std::string& sql, const std::function<bool(std::string&)>& produce) {
  constexpr std::size_t kBatchBytes = std::size_t{64} * 1024;
  PGconn* raw = state_->in_transaction([&](pqxx::work& /*work*/) { return state_->raw; });
  state_->expect(PGRES_COPY_IN, {PQexec(raw, sql.c_str()), PQclear});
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

std::size_t Database::copy_to(const std::string& sql, Database& target, const std::string& target_sql) {
  PGconn* raw = state_->in_transaction([&](pqxx::work& /*work*/) { return state_->raw; });
  state_->expect(PGRES_COPY_OUT, {PQexec(raw, sql.c_str()), PQclear});
  std::size_t rows = 0;
  try {
    target.copy_in(target_sql, [&](std::string& batch) {
      char* line = nullptr;
      const int bytes = PQgetCopyData(raw, &line, 0);
      if (bytes < 0) {
        state_->expect(PGRES_COMMAND_OK, {PQgetResult(raw), PQclear});
        return false;
      }
      batch.append(std::unique_ptr<char, void (*)(void*)>(line, PQfreemem).get(), bytes);
      ++rows;
      return true;
    });
  } catch (...) {
    // A rollback would first read all the rows that are left.
    shutdown(PQsocket(raw), SHUT_RDWR);
    throw;
  }
  return rows;
}

std::string Database::address() const {
  return std::string(PQhost(state_->raw)) + ":" + PQport(state_->raw) + "/" + PQdb(state_->raw);
}

void Database::commit() {
  state_->in_transaction([](pqxx::work& work) { work.commit(); });
  state_->work.reset();
}

void Database::rollback() { state_->work.reset(); }

}  // namespace zipper::cli
