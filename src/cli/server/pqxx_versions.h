#pragma once

// All that differs between libpqxx 6.4 and 7.8 or later. The connection is opened with libpq and handed over, because
// libpqxx streams only rows whose width is fixed at compile time in 6.4, and cannot say that a password is needed.

#include <pqxx/pqxx>
#include <string>
#include <utility>
#include <vector>

#include "cli/server/connect.h"

namespace zipper::cli {

#if PQXX_VERSION_MAJOR < 7

class LendingPolicy : public pqxx::connectionpolicy {
 public:
  explicit LendingPolicy(RawConnection raw) : connectionpolicy(""), raw_(std::move(raw)) {}
  handle do_startconnect(handle /*current*/) override { return raw_.get(); }
  handle do_disconnect(handle /*current*/) noexcept override { return nullptr; }

 private:
  RawConnection raw_;
};

class Connection : private LendingPolicy, public pqxx::connection_base {
 public:
  explicit Connection(RawConnection raw)
      : LendingPolicy(std::move(raw)), connection_base(static_cast<LendingPolicy&>(*this)) {
    init();
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() override { close(); }
};

inline Connection adopt(RawConnection raw) { return Connection(std::move(raw)); }

inline pqxx::result execute(pqxx::work& work, const std::string& sql, const std::vector<std::string>& parameters) {
  return work.exec_params(sql, pqxx::prepare::make_dynamic_params(parameters));
}

#else

using Connection = pqxx::connection;

inline Connection adopt(RawConnection raw) { return Connection::seize_raw_connection(raw.release()); }

inline pqxx::result execute(pqxx::work& work, const std::string& sql, const std::vector<std::string>& parameters) {
  pqxx::params bound;
  bound.append_multi(parameters);
#if PQXX_VERSION_MAJOR == 7 && PQXX_VERSION_MINOR < 10
  return work.exec_params(sql, bound);
#else
  return work.exec(sql, bound);
#endif
}

#endif

}  // namespace zipper::cli
