#include "databases.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace zipper::test {
namespace {

constexpr std::array kServers{"one", "two"};

// A zone where it is about noon, so that the day does not change.
constexpr const char* kZone = "SELECT 'Etc/GMT' || to_char(extract(hour FROM now() AT TIME ZONE 'UTC') - 12, 'FMS99')";

// It has the functions of scripts/lib/server.sh.
void bash(const std::string& command) {
  Lines words{"bash", "-e", "-o", "pipefail", "-c", command};
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, "bash", nullptr, nullptr, arguments.data(), environ) != 0 ||
      waitpid(child, &status, 0) < 0 || status != 0)
    throw std::runtime_error("failed: " + command);
}

std::string address_of(int server, const std::string& database) {
  const char* given = std::getenv("ZIPPER_TEST_PORTS");
  std::array<int, 2> ports{};
  if (given == nullptr || !(std::istringstream(given) >> ports[0] >> ports[1]))
    throw std::runtime_error("only tests/whole/random_lives.sh can run this program");
  return cat("host=127.0.0.1 user=postgres port=", ports.at(static_cast<std::size_t>(server)), " dbname=", database);
}

void await(Session& session, const std::string& query, int server) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (session.text(query) != "t") {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (std::chrono::steady_clock::now() < deadline) continue;
    bash(cat("tail -n 12 \"$(server_log ", kServers.at(static_cast<std::size_t>(server)), ")\""));
    throw std::runtime_error("timed out waiting for: " + query);
  }
}

}  // namespace

std::string Databases::Database::address() const { return address_of(server, name); }

void Databases::Database::connect() {
  session = std::make_unique<Session>(address() + " options='-c client_min_messages=error'");
}

void Databases::Database::crash() {
  const char* own = kServers.at(static_cast<std::size_t>(server));
  // A commit writes out the WAL of the open transaction too.
  Session(address_of(server, "postgres")).run("SELECT pg_logical_emit_message(true, 'flush', '')");
  bash(cat("server_crash ", own, "; server_start ", own));
  connect();
}

void Databases::Database::drop() {
  session.reset();
  if (!name.empty())
    Session(address_of(server, "postgres")).run(cat("DROP DATABASE ", std::exchange(name, ""), " (FORCE)"));
}

Databases::Database Databases::new_database(int server) {
  Database made{server, cat("life_", seed_, "_", ++made_)};
  Session postgres(address_of(server, "postgres"));
  const std::string zone = main_.session ? publisher().text("SHOW TimeZone") : postgres.text(kZone);
  postgres.run(cat("CREATE DATABASE ", made.name, " STRATEGY file_copy"));
  postgres.run(cat("ALTER DATABASE ", made.name, " SET TimeZone = '", zone, "'"));
  made.connect();
  return made;
}

void Databases::create(const std::string& sql) {
  main_ = new_database(0);
  script_ = cat(kZone, " AS zone \\gset\n\\setenv PGTZ :zone\n\\connect\n");
  send(sql);
  subscribe();
}

void Databases::send(const std::string& sql) {
  script_ += sql + ";\n";
  publisher().run(sql);
}

void Databases::subscribe() {
  copy_ = new_database(1 - main_.server);
  bash(cat("pg_dump --schema-only '", main_.address(), "' | psql -Xq -v ON_ERROR_STOP=1 -o /dev/null '",
           copy_.address(), "'"));
  publisher().run(
      cat("CREATE PUBLICATION everything FOR ", publishes_records_ ? "ALL TABLES" : "TABLES IN SCHEMA public"));
  copy_.session->run(
      cat("CREATE SUBSCRIPTION ", copy_.name, " CONNECTION '", main_.address(), "' PUBLICATION everything"));
  await(*copy_.session, "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel", copy_.server);
}

void Databases::unsubscribe() {
  copy_.session->run(cat("DROP SUBSCRIPTION IF EXISTS ", copy_.name));
  publisher().run("DROP PUBLICATION IF EXISTS everything");
}

Session& Databases::subscriber(int step) {
  await(*copy_.session, cat("SELECT coalesce(max(step), 0) >= ", step, " FROM clock"), copy_.server);
  return *copy_.session;
}

void Databases::drop() {
  for (Database* database : {&main_, &copy_}) {
    if (database->name.empty()) continue;
    // A server may be recovering from the crash of one of its processes.
    bash(cat("for _ in {1..600}; do pg_isready -q -d '", database->address(), "' && break; sleep 0.1; done"));
    database->connect();
  }
  if (copy_.session) unsubscribe();
  copy_.drop();
  main_.drop();
}

void Databases::crash_publisher() {
  script_ += "-- The server crashes.\n\\connect\n";
  main_.crash();
}

void Databases::crash_subscriber() {
  note("The subscriber crashes.");
  copy_.crash();
}

void Databases::dump_and_restore(bool in_parallel) {
  unsubscribe();
  copy_.drop();
  Database restored = new_database(1 - main_.server);
  script_ += cat("\\setenv PGDATABASE :DBNAME\n\\! createdb ", restored.name, " && pg_dump | psql -Xq -o /dev/null ",
                 restored.name, "\n\\connect ", restored.name, "\n");
  const std::string dump = cat("pg_dump '", main_.address(), "'");
  bash(in_parallel ? cat(dump, " -Fc -f \"$SERVER_TMP/dump\"; pg_restore -e -j 2 -d '", restored.address(),
                         "' \"$SERVER_TMP/dump\"")
                   : cat(dump, " | psql -Xq -v ON_ERROR_STOP=1 -o /dev/null '", restored.address(), "'"));
  main_.drop();
  main_ = std::move(restored);
  subscribe();
}

void Databases::cut_over(int step) {
  note("The subscriber takes over.");
  subscriber(step);
  unsubscribe();
  main_.drop();
  main_ = std::exchange(copy_, {});
  subscribe();
}

}  // namespace zipper::test
