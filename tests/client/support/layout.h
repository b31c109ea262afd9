#pragma once

#include <cstdint>
#include <string>

#include "support/mix.h"
#include "support/replay.h"
#include "support/spelling.h"
#include "support/text.h"

namespace zipper::test {

enum class Key : std::uint8_t {
  Integer,   // k int
  Text,      // k text
  Compound,  // tenant text, k bigint
};

enum class Source : std::uint8_t {
  Table,
  View,     // with the columns in another order
  AllText,  // every column is text
  Hourly,   // for a date table: date_column is a timestamp, whose hour does the work of sequence_column
};

enum class Storage : std::uint8_t { Plain, HashPartitions, EndPartitions, SurrogateId, UserTrigger, Flagged };

// A tracked table of the key, "v text, n int", perhaps "tag int" and the period, and how mixes are spelt in SQL for it.
struct Layout {
  std::string table = "history";
  std::string grain = "date";
  std::string bounds = "[]";
  std::string open_end = "9999-12-31";
  Key key = Key::Integer;
  Source source = Source::Table;
  Storage storage = Storage::Plain;
  int keys = 5;
  Tag tag = Tag::None;
  Repertoire repertoire = Repertoire::OrderFree;
  bool journal = false;
  // For k and v, where they change in the course of a mix. The sources must be all text.
  const Spelling* spelling = nullptr;

  [[nodiscard]] int keys_per_scope() const { return key == Key::Compound ? 2 : 1; }
  [[nodiscard]] std::string key_columns() const { return key == Key::Compound ? "tenant, k" : "k"; }

  [[nodiscard]] std::string create_table() const;
  [[nodiscard]] std::string empty_table() const;
  [[nodiscard]] std::string create_sources() const;
  [[nodiscard]] std::string empty_sources() const;
  [[nodiscard]] std::string fill_source(const Step& step) const;
  [[nodiscard]] std::string source_of(const Step& step) const;
  [[nodiscard]] std::string statements(const Step& step) const;
  [[nodiscard]] std::string time_literal(int time) const;

  // Notes the time that an undated write gets in this transaction, and returns its number.
  [[nodiscard]] std::string read_clock() const;

  // A query whose rows read as line() writes them.
  [[nodiscard]] std::string select_versions(const std::string& relation, const std::string& more_columns = "") const;
  [[nodiscard]] std::string line(const Version& version) const;
};

}  // namespace zipper::test
