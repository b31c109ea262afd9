#pragma once

#include "model.h"
#include "support/dice.h"
#include "support/spelling.h"

namespace zipper::test {

// The functions and the table that the SQL below needs.
std::string create_helpers();

// Reads rows of a key, a start, an end and some values.
History history_of(const Lines& rows);

// A tracked table of a random form, and the SQL for it. Each change of its definition returns its statements.
class Table {
 public:
  Table(Dice& dice, bool has_sequence);

  [[nodiscard]] std::string create() const;
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool has_timestamps() const { return has_timestamps_; }
  [[nodiscard]] bool has_surrogate_id() const { return storage_ == Storage::kSurrogateId; }
  [[nodiscard]] const Spelling& spelling() const { return spelling_; }
  [[nodiscard]] Cells defaults() const;

  // With `rejects`, bad rows are set aside.
  [[nodiscard]] std::string sql_of(const Load& load, const Model& model, Dice& dice, bool rejects) const;
  // A call of one of zipper's functions on this table.
  [[nodiscard]] std::string call(const std::string& function, const std::string& arguments = "") const;
  [[nodiscard]] std::string key_json(int key) const;
  // The id of the load that this step made.
  [[nodiscard]] std::string load_id(int step) const;

  // For history_of(): the stored versions, or those that were known after that step.
  [[nodiscard]] std::string select_versions(std::optional<int> step = {}) const;
  // Lists the periods that a reader of the whole feed would get wrong.
  [[nodiscard]] std::string select_feed_faults() const;

  std::string add_column(int number, int default_value, Dice& dice);
  std::string drop_column(int number);
  std::string rename_column(int step, Dice& dice);
  std::string retype_column(Dice& dice);
  std::string respell(Dice& dice) { return spelling_.change(name_, dice); }
  std::string rename(int step);

 private:
  enum class Storage : std::uint8_t { kPlain, kFlagged, kSurrogateId, kByKey, kByEnd };

  // It holds the model's numbers plus `offset`. Column 0 is `v` of the Spelling instead.
  struct Column {
    std::string name;
    std::string type;
    int default_value = kNull;
    int offset = 0;

    [[nodiscard]] std::string holding(const std::string& number) const;
    [[nodiscard]] std::string spelt(int value) const;
  };

  // The names and values of a row's columns, but for its time.
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> fields_of(const Row& row, Load::Gaps gaps) const;
  [[nodiscard]] std::string spelt(int column, int value) const;
  [[nodiscard]] std::string merge(const Load& load, Dice& dice, bool rejects) const;
  [[nodiscard]] std::string merge_options(const Load& load) const;
  [[nodiscard]] std::string plain_writes(const Load& load, Dice& dice) const;
  [[nodiscard]] const std::string& named(const std::string& first_name) const { return names_.at(first_name); }

  std::string name_ = "t";
  bool has_sequence_;
  bool has_timestamps_;
  bool has_inclusive_ends_;
  bool has_uncompared_;
  bool has_audit_;
  std::string open_end_;
  Storage storage_;
  Spelling spelling_;
  std::map<int, Column> columns_;
  // The present names of the other columns that can be renamed.
  std::map<std::string, std::string> names_;
};

}  // namespace zipper::test
