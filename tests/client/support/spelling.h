#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/dice.h"
#include "support/session.h"

namespace zipper::test {

enum class Values : std::uint8_t {
  Long,    // text that is stored out of line
  Labels,  // of an enum
};

// How a model's keys, values and ranks are spelt in a table's columns k, v and tens, and the changes of definition
// that spell them anew. The model knows only their numbers, so no such change may alter what it predicts.
class Spelling {
 public:
  // With `trades_keys`, a change hands each key's spelling to another key. Otherwise no spelling is used twice.
  Spelling(int keys, Values values, bool trades_keys);

  // To run before the table is made, with k text, v of value_type() and perhaps tens of type `tens`.
  [[nodiscard]] std::string create_types() const;
  [[nodiscard]] std::string value_type() const { return values_ == Values::Long ? "text" : "value"; }

  [[nodiscard]] bool trades_keys() const { return trades_keys_; }
  [[nodiscard]] std::string key(int number) const { return keys_.at(static_cast<std::size_t>(number)); }
  // For "a", "b" and "".
  [[nodiscard]] std::string value(std::string_view plain) const;
  [[nodiscard]] std::string tens(int number) const { return tens_.at(static_cast<std::size_t>(number)); }

  // Makes a random change, and returns the statements that make it in the table.
  std::string change(const std::string& table, Dice& dice);

  // The relations of the database whose text holds the key, as it is spelt now or was before.
  Lines holders_of(int key, Session& session) const;

 private:
  std::string change_keys(const std::string& table, Dice& dice);

  Values values_;
  bool trades_keys_;
  int generation_ = 0;
  std::string key_type_ = "text";
  Lines keys_;
  std::vector<Lines> digits_;  // that each key's spellings have had, the present ones last
  Lines labels_{"red", "green", "blue"};
  Lines tens_;
};

// The connection string of a database that holds nothing else for a dump or a search to meet.
std::string own_database();
// Dumps that database, drops the tests' schema and the extension, and restores it. Every OID is then new.
void dump_and_restore();

// With the long values cut short.
std::string abridged(const std::string& text);

}  // namespace zipper::test
