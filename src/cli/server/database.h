#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/options.h"
#include "cli/text.h"

namespace zipper::cli {

struct ResultColumn {
  std::string name;
  unsigned type = 0;
  int modifier = -1;
};

// A connection and its transaction. The first statement begins one, and one that is not committed is rolled back.
class Database {
 public:
  explicit Database(const ConnectionOptions& options);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  std::vector<Row> query(const std::string& sql, const std::vector<std::string>& parameters = {});

  // The first cell of the first row; empty for NULL.
  std::string value(const std::string& sql, const std::vector<std::string>& parameters = {});

  // For results of any size.
  void for_each_row(const std::string& sql, const std::vector<std::string>& parameters,
                    const std::function<void(const Row&)>& visit);

  // Runs COPY ... FROM STDIN with the text that `produce` appends, until it returns false.
  void copy_in(const std::string& sql, const std::function<bool(std::string&)>& produce,
               const std::vector<std::string>& parameters = {});

  // The columns that a query would give. It does not run.
  std::vector<ResultColumn> describe(const std::string& sql);

  // Starts COPY ... TO STDOUT. The connection takes no other statement until next_copied has given every row.
  void copy_out(const std::string& sql);

  // A row as COPY writes it, which is valid until the next call. Empty at the end.
  std::string_view next_copied();
  // The same without waiting.
  std::optional<std::string_view> next_copied_if_ready();

  // Like copy_out, for a statement that may as well end without copying. Says which it does.
  bool may_copy_out(const std::string& sql, const std::vector<std::string>& parameters);

  // Runs COPY ... TO STDOUT here and COPY ... FROM STDIN there, and returns the number of rows. After an error, this
  // connection takes no further statement.
  std::size_t copy_to(const std::string& sql, Database& target, const std::string& target_sql);

  // The host, port and database.
  [[nodiscard]] std::string address() const;

  void commit();
  void rollback();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace zipper::cli
