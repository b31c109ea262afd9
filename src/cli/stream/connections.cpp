#include "cli/stream/connections.h"

#include <array>
#include <map>

#include "cli/errors.h"

namespace zipper::cli {
namespace {

using Keywords = std::map<std::string, std::string>;

constexpr std::array kSecrets{"password", "sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key"};

Keywords parse(const std::string& conninfo) {
  if (!is_connection_string(conninfo)) throw UsageError("--source is no database, connection string or URI");
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(conninfo.c_str(), nullptr), PQconninfoFree);
  if (options == nullptr) return {{"dbname", conninfo}};
  Keywords keywords;
  for (const PQconninfoOption* each = options.get(); each->keyword != nullptr; ++each) {
    if (each->val != nullptr) keywords[each->keyword] = each->val;
  }
  return keywords;
}

std::string escaped(const std::string& text, char quote) {
  std::string result(1, quote);
  for (const char byte : text) {
    if (byte == quote || byte == '\\') result += '\\';
    result += byte;
  }
  return result + quote;
}

std::string written(const Keywords& keywords) {
  Names pairs;
  for (const auto& [keyword, value] : keywords) {
    const bool is_plain = !value.empty() && value.find_first_of(" \t\n\v\f\r'\\") == std::string::npos;
    pairs.push_back(keyword + "=" + (is_plain ? value : escaped(value, '\'')));
  }
  return join(pairs, " ");
}

}  // namespace

// Without row_security, a policy makes a copy fail where it would have left rows out.
const char* const kPinSettings = R"(
    SELECT count(pg_catalog.set_config(name, value, false)) FROM pg_catalog.pg_settings JOIN (VALUES
      ('DateStyle', 'ISO, MDY'), ('IntervalStyle', 'postgres'), ('extra_float_digits', '1'), ('TimeZone', 'UTC'),
      ('bytea_output', 'hex'), ('lc_monetary', 'C'), ('xmloption', 'content'), ('array_nulls', 'on'),
      ('search_path', 'pg_catalog, pg_temp'), ('standard_conforming_strings', 'on'), ('quote_all_identifiers', 'off'),
      ('row_security', 'off'), ('jit', 'off'), ('default_transaction_isolation', 'read committed'),
      ('default_transaction_read_only', 'off'), ('statement_timeout', '0'), ('lock_timeout', '0'),
      ('transaction_timeout', '0'), ('idle_session_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
      ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '3')
    ) pins(name, value) USING (name))";

ConnectionOptions source_options(const std::string& conninfo, bool for_replication) {
  Keywords keywords = parse(conninfo);
  // By default, a server that has vanished would be awaited for hours.
  keywords.insert(
      {{"connect_timeout", "30"}, {"keepalives_idle", "30"}, {"keepalives_interval", "10"}, {"keepalives_count", "3"}});
  if (for_replication) keywords.insert({"tcp_user_timeout", "60000"});
  keywords["replication"] = for_replication ? "database" : "false";
  ConnectionOptions options;
  options.dbname = written(keywords);
  options.no_password = true;
  return options;
}

std::string lasting_conninfo(const std::string& conninfo) {
  Keywords keywords = parse(conninfo);
  for (const char* secret : kSecrets) keywords.erase(secret);
  if (keywords.contains("service")) return written(keywords);
  const RawConnection connection = connect(source_options(conninfo));
  if (!keywords.contains("hostaddr")) keywords.insert({"host", PQhost(connection.get())});
  keywords.insert(
      {{"port", PQport(connection.get())}, {"dbname", PQdb(connection.get())}, {"user", PQuser(connection.get())}});
  return written(keywords);
}

bool has_password(const std::string& conninfo) { return parse(conninfo).contains("password"); }

void cancel(PGconn* connection) {
  const std::unique_ptr<PGcancel, void (*)(PGcancel*)> request(PQgetCancel(connection), PQfreeCancel);
  std::array<char, 1> no_message{};
  PQcancel(request.get(), no_message.data(), no_message.size());
}

std::string quote_text(const std::string& text) {
  std::string quoted = "'";
  for (const char byte : text) quoted.append(byte == '\'' ? 2 : 1, byte);
  return quoted + "'";
}

std::string array_text(const Row& items) {
  Names quoted;
  for (const Cell& item : items) quoted.push_back(item ? escaped(*item, '"') : "NULL");
  return "{" + join(quoted, ",") + "}";
}

}  // namespace zipper::cli
