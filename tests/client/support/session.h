#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "support/text.h"

namespace zipper::test {

class SqlError : public std::runtime_error {
 public:
  SqlError(std::string state, const std::string& message) : std::runtime_error(message), state_(std::move(state)) {}
  [[nodiscard]] const std::string& state() const { return state_; }

 private:
  std::string state_;
};

// The connection string of the server in the PG* variables, working in the schema that the tests own.
std::string connection_string(const std::string& options = "");

// One connection in autocommit. It keeps libpqxx's headers, which are slow to compile, out of most tests.
class Session {
 public:
  explicit Session(const std::string& connection = connection_string());
  Session(const Session&) = delete;
  Session(Session&&) = delete;
  Session& operator=(const Session&) = delete;
  Session& operator=(Session&&) = delete;
  ~Session();

  // Returns the count in the last statement's command tag.
  std::int64_t run(const std::string& sql);
  // A line for each row, with "|" between the fields and NULL spelt out.
  Lines rows(const std::string& sql);
  // All of rows() as one text.
  std::string text(const std::string& sql);
  // The SQLSTATE with which the statement fails, or "" if it succeeds.
  std::string failure(const std::string& sql);

 private:
  struct Connection;
  std::unique_ptr<Connection> connection_;
};

// Installs the extension and empties the tests' schema.
void start_afresh(Session& session);

// Sends a CSV file with a header from the client, as the server may have no right to read it.
void copy_csv(const std::string& table_and_columns, const std::string& path);

}  // namespace zipper::test
