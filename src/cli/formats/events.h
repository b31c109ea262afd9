#pragma once

// What the formats of change events share. Each event is a row with the further columns of core/event_kind.h.

#include <cstdint>
#include <deque>
#include <string>

#include "cli/formats/json_lines.h"
#include "core/event_kind.h"

namespace zipper::cli {

// The command's own flag of an event's kind: the key of this deletion may be a stand-in. See commands/event_load.h.
inline constexpr unsigned kEventMayStandIn = 256;
// With that flag: this column of the key is no stand-in.
constexpr unsigned real_key_flag(std::size_t place) { return place < 15 ? 1U << (core::kEventDigestShift + place) : 0; }

// The columns for an event's time, deletion, kind and position, in that order.
[[nodiscard]] std::vector<FileColumn> event_columns(const Expected& expected);

// Numbers of fixed widths, set side by side to make one that rises with the log.
class Position {
 public:
  // No digits are 0.
  Position& add(std::string_view digits, std::size_t bytes, int base = 10);
  // Of a file of MySQL's log, such as binlog.000003.
  Position& add_file(std::string_view name) { return add(name.substr(name.rfind('.') + 1), 4); }

  [[nodiscard]] std::string number() const;

 private:
  std::string bytes_{'\0'};  // Never negative.
};

// A whole position as the value of the table's only sequence column.
[[nodiscard]] Value position_value(std::string number, const std::string& name, const Column& column);

// An event on each line.
class JsonEvents : public JsonLines {
 public:
  JsonEvents(const Part& part, const Expected& expected);

  bool next() override;

 protected:
  using Decode = std::function<void(const Json& value, std::size_t member, std::size_t column)>;

  // Begins a row. Without a position, its clock puts it in its place.
  void begin(const std::string& time, const std::optional<std::string>& position, unsigned kind);
  void add_kind(unsigned kind);
  // Hands over each member of the image with its column.
  void read_members(const Json& image, const Decode& decode);
  // Ends the row. An event may have several.
  void end();
  // Ends the row of an update. If `read_former` changes its key, the former key's deletion goes before it.
  void end_update(const Json& former, const std::function<void()>& read_former);

  [[nodiscard]] bool is_key(std::size_t column) const;
  // Another table's deletions would close this one's keys.
  void check_table(std::initializer_list<std::string_view> levels);

  // Makes the event's rows, if it has any.
  virtual void read_event(const Json& event) = 0;

  std::vector<std::size_t> positions_;

 private:
  bool read_row(const Json& object) final;
  void take_row();

  std::size_t own_columns_ = 0;
  unsigned kind_ = 0;
  std::string table_;
  struct Made {
    std::vector<Value> row;
    unsigned kind;
  };
  std::deque<Made> made_;
};

}  // namespace zipper::cli
