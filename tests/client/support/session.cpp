#include "support/session.h"

#include <libpq-fe.h>

#include <fstream>
#include <pqxx/pqxx>

namespace zipper::test {

std::string connection_string(const std::string& options) {
  return cat("options='-c search_path=client_test,public -c client_min_messages=warning -c datestyle=ISO ", options,
             "'");
}

struct Session::Connection {
  explicit Connection(const std::string& options) : server(options) {}

  pqxx::result execute(const std::string& sql) {
    const auto failed = [&](const std::string& state, const std::exception& error) {
      return SqlError(state, cat(state, " ", error.what(), "in: ", sql.substr(0, 2000)));
    };
    try {
      return pqxx::nontransaction(server).exec(sql);
    } catch (const pqxx::serialization_failure& error) {  // in libpqxx 6, this and the next carry no SQLSTATE
      throw failed("40001", error);
    } catch (const pqxx::deadlock_detected& error) {
      throw failed("40P01", error);
    } catch (const pqxx::sql_error& error) {
      throw failed(error.sqlstate(), error);
    }
  }

  pqxx::connection server;
};

Session::Session(const std::string& connection) : connection_(std::make_unique<Connection>(connection)) {}

Session::~Session() = default;

std::int64_t Session::run(const std::string& sql) {
  return static_cast<std::int64_t>(connection_->execute(sql).affected_rows());
}

Lines Session::rows(const std::string& sql) {
  Lines lines;
  for (const auto& row : connection_->execute(sql)) {
    Lines fields;
    for (const auto& field : row) fields.emplace_back(field.is_null() ? "NULL" : field.c_str());
    lines.push_back(join(fields, "|"));
  }
  return lines;
}

std::string Session::text(const std::string& sql) { return join(rows(sql), "\n"); }

std::string Session::failure(const std::string& sql) {
  try {
    run(sql);
    return "";
  } catch (const SqlError& error) {
    return error.state();
  }
}

void start_afresh(Session& session) {
  session.run("CREATE EXTENSION IF NOT EXISTS zipper SCHEMA public");
  session.run("DROP SCHEMA IF EXISTS client_test CASCADE; CREATE SCHEMA client_test");
}

// libpqxx streams only the text format, so this goes through libpq.
void copy_csv(const std::string& table_and_columns, const std::string& path) {
  using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;
  const std::string data = cat(std::ifstream(path, std::ios::binary).rdbuf());
  const std::unique_ptr<PGconn, decltype(&PQfinish)> server(PQconnectdb(connection_string().c_str()), PQfinish);
  const std::string copy = cat("COPY ", table_and_columns, " FROM STDIN (FORMAT csv, HEADER, ENCODING 'UTF8')");
  const bool copied = PQresultStatus(Result(PQexec(server.get(), copy.c_str()), PQclear).get()) == PGRES_COPY_IN &&
                      PQputCopyData(server.get(), data.data(), static_cast<int>(data.size())) == 1 &&
                      PQputCopyEnd(server.get(), nullptr) == 1 &&
                      PQresultStatus(Result(PQgetResult(server.get()), PQclear).get()) == PGRES_COMMAND_OK;
  if (!copied) throw std::runtime_error(cat(path, ": ", PQerrorMessage(server.get())));
}

}  // namespace zipper::test
