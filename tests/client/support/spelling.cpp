#include "support/spelling.h"

#include <algorithm>
#include <cstdlib>
#include <random>

namespace zipper::test {
namespace {

constexpr int kTens = 12;
constexpr const char* kDatabase = "client_records";

// Too long to be part of a time or a hash by chance.
std::string digits_of(int key, int generation) { return cat("98765", 100 + generation, 10 + key, "4321"); }

std::string quoted(const Lines& labels) { return cat("'", join(labels, "', '"), "'"); }

// In two steps, as a label may take another's name.
std::string rename_labels(const std::string& type, const Lines& from, const Lines& to) {
  std::string aside;
  std::string back;
  for (std::size_t index = 0; index < from.size(); ++index) {
    aside += cat("ALTER TYPE ", type, " RENAME VALUE '", from[index], "' TO 'aside ", index, "'; ");
    back += cat("ALTER TYPE ", type, " RENAME VALUE 'aside ", index, "' TO '", to[index], "'; ");
  }
  return aside + back;
}

std::string trade_labels(const std::string& type, Lines& labels) {
  const Lines before = labels;
  std::rotate(labels.begin(), labels.begin() + 1, labels.end());
  return rename_labels(type, before, labels);
}

}  // namespace

Spelling::Spelling(int keys, Values values, bool trades_keys) : values_(values), trades_keys_(trades_keys) {
  for (int key = 0; key < keys; ++key) {
    digits_.push_back({digits_of(key, 0)});
    keys_.push_back(digits_.back().back());
  }
  for (int number = 0; number < kTens; ++number) tens_.push_back(cat("tens ", number));
}

std::string Spelling::create_types() const {
  return cat("CREATE TYPE value AS ENUM (", quoted(labels_), "); CREATE TYPE tens AS ENUM (", quoted(tens_), ");\n");
}

std::string Spelling::value(std::string_view plain) const {
  const std::size_t number = plain.empty() ? 2 : plain == "a" ? 0 : 1;
  if (values_ == Values::Labels) return labels_.at(number);
  // Random letters do not compress. The values differ only at their ends, and one is longer than a page.
  std::mt19937 letters(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::string text(number == 2 ? 9000 : 3000, ' ');
  for (char& letter : text) letter = static_cast<char>('a' + letters() % 26);
  return cat(text, plain);
}

std::string Spelling::change(const std::string& table, Dice& dice) {
  if (dice.one_in(2)) return change_keys(table, dice);
  return trade_labels("value", labels_) + trade_labels("tens", tens_);
}

// The key goes through text, bigint and enums, or has its labels renamed.
std::string Spelling::change_keys(const std::string& table, Dice& dice) {
  ++generation_;
  const Lines before = keys_;
  const std::string old_type = key_type_;
  const bool was_enum = old_type.starts_with("key_");
  if (!was_enum || dice.one_in(2)) key_type_ = dice.pick<std::string>({"text", "bigint", cat("key_", generation_)});
  if (trades_keys_) std::rotate(digits_.begin(), digits_.begin() + 1, digits_.end());
  std::string cases;
  for (std::size_t key = 0; key < keys_.size(); ++key) {
    if (!trades_keys_) digits_[key].push_back(digits_of(static_cast<int>(key), generation_));
    keys_[key] = cat(key_type_ == "text" && !trades_keys_ ? "key " : "", digits_[key].back());
    cases += cat(" WHEN '", before[key], "' THEN '", keys_[key], "'");
  }
  if (was_enum && key_type_ == old_type) return rename_labels(key_type_, before, keys_);
  return cat(key_type_.starts_with("key_") ? cat("CREATE TYPE ", key_type_, " AS ENUM (", quoted(keys_), "); ") : "",
             "ALTER TABLE ", table, " ALTER k TYPE ", key_type_, " USING (CASE k::text", cases, " END)::", key_type_,
             was_enum ? cat("; DROP TYPE ", old_type) : "");
}

Lines Spelling::holders_of(int key, Session& session) const {
  const std::string pattern = join(digits_.at(static_cast<std::size_t>(key)), "|");
  Lines searches;
  for (const std::string& relation :
       session.rows("SELECT oid::regclass FROM pg_class WHERE relkind IN ('r', 'm') AND NOT "
                    "pg_is_other_temp_schema(relnamespace)"
                    " AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)")) {
    searches.push_back(cat("SELECT '", relation, "' FROM ", relation, " whole WHERE whole::text ~ '", pattern, "'"));
  }
  return session.rows(join(searches, " UNION "));
}

void dump_and_restore() {
  const std::string command = cat("export PGDATABASE=", kDatabase, "; dump=$(pg_dump) && printf '%s\\n' ",
                                  "'SET client_min_messages = warning; DROP SCHEMA client_test CASCADE;' ",
                                  "'DROP EXTENSION zipper;' \"$dump\" | psql -Xq -v ON_ERROR_STOP=1 -o /dev/null");
  // NOLINTNEXTLINE(cert-env33-c,concurrency-mt-unsafe)
  if (std::system(command.c_str()) != 0) throw SqlError("", cat("failed: ", command));
}

std::string abridged(const std::string& text) {
  constexpr std::size_t kMostLetters = 30;
  std::string shorter;
  std::size_t letters = 0;
  for (const char each : text) {
    letters = each >= 'a' && each <= 'z' ? letters + 1 : 0;
    if (letters <= kMostLetters) shorter += each;
  }
  return shorter;
}

std::string own_database() {
  Session server;
  if (server.rows(cat("SELECT 1 FROM pg_database WHERE datname = '", kDatabase, "'")).empty())
    server.run(cat("CREATE DATABASE ", kDatabase, " TEMPLATE template0"));
  return cat(connection_string(), " dbname=", kDatabase);
}

}  // namespace zipper::test
