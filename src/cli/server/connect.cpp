#include "cli/server/connect.h"

#include <unistd.h>

#include <array>

#include "cli/errors.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

RawConnection try_connect(const ConnectionOptions& options, const char* password) {
  // Later entries win: a connection string in dbname overrides the flags, as in psql, but not the encoding.
  const std::array<const char*, 8> keywords = {
      "host", "port", "user", "password", "dbname", "fallback_application_name", "client_encoding", nullptr};
  const std::array<const char*, 8> values = {options.host.c_str(),
                                             options.port.c_str(),
                                             options.user.c_str(),
                                             password,
                                             options.dbname.c_str(),
                                             "zipper",
                                             "UTF8",
                                             nullptr};
  return {PQconnectdbParams(keywords.data(), values.data(), 1), PQfinish};
}

bool contains_at(std::string_view text) { return text.find('@') != std::string_view::npos; }

}  // namespace

RawConnection connect(const ConnectionOptions& options) {
  RawConnection connection = try_connect(options, options.password ? getpass("Password: ") : nullptr);
  const bool may_ask = !options.password && !options.no_password && isatty(STDERR_FILENO) != 0;
  if (PQconnectionNeedsPassword(connection.get()) != 0 && may_ask) {
    connection = try_connect(options, getpass("Password: "));
  }
  if (PQstatus(connection.get()) != CONNECTION_OK)
    throw Refusal(std::string(trimmed(PQerrorMessage(connection.get()))), sqlstate::kCannotConnect);
  // The context names statements and a staging table that the user never wrote.
  PQsetErrorContextVisibility(connection.get(), PQSHOW_CONTEXT_NEVER);
  return connection;
}

bool is_connection_string(const std::string& text) {
  const bool is_uri = text.starts_with("postgresql://") || text.starts_with("postgres://");
  if (!is_uri && text.find('=') == std::string::npos) return !contains_at(text) || text.find(':') > text.rfind('@');
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(PQconninfoParse(text.c_str(), nullptr),
                                                                               PQconninfoFree);
  // A URI's password with a bare "@" or "/" ends up in the host, the port or the database's name.
  for (const PQconninfoOption* each = options.get(); is_uri && each != nullptr && each->keyword != nullptr; ++each) {
    const std::string_view keyword = each->keyword;
    const bool is_place = keyword == "host" || keyword == "port" || keyword == "dbname";
    if (is_place && each->val != nullptr && contains_at(each->val)) return false;
  }
  return options != nullptr;
}

}  // namespace zipper::cli
