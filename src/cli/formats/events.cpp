#include "cli/formats/events.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "cli/errors.h"
#include "cli/names.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

enum OwnColumn : std::uint8_t { kTime, kDeletes, kKind, kFirstPosition };

std::string spell_lsn(const std::string& position) {
  const auto number = static_cast<std::uint64_t>(to_integer(position).value_or(-1));
  if (std::to_string(number) != position) return position;  // The server says that it is none.
  std::string text;
  for (const std::uint64_t half : {number >> 32U, number & 0xFFFFFFFFU}) {
    std::array<char, 8> digits{};
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), half, 16).ptr) += '/';
  }
  text.pop_back();
  return text;
}

// An update that puts a row back looks like a repeat of the event that made that row, but for its former values. The
// digest is stored, so it is FNV-1a, summed over the members in any order.
unsigned digest_of(const Json& former) {
  std::uint32_t sum = 0;
  for (const Json& member : former.items) {
    std::uint32_t hash = 2'166'136'261;
    for (const unsigned char byte : std::string(member.name) + member.written()) hash = (hash ^ byte) * 16'777'619;
    sum += hash;
  }
  return sum % 32'767 + 1;
}

}  // namespace

std::vector<FileColumn> event_columns(const Expected& expected) {
  std::vector<FileColumn> columns{
      {core::kEventTimeColumn, "timestamptz"}, {core::kEventDeletesColumn, "boolean"}, {core::kEventKindColumn, ""}};
  for (const std::string& name : expected.sequence) columns.push_back({name, ""});
  if (expected.sequence.empty()) columns.push_back({core::kEventPositionColumn, ""});
  return columns;
}

Position& Position::add(std::string_view digits, std::size_t bytes, int base) {
  std::uint64_t number = 0;
  const char* end = digits.data() + digits.size();
  const std::from_chars_result result = std::from_chars(digits.data(), end, number, base);
  const bool fits = result.ec == std::errc() && (bytes == sizeof number || number >> (bytes * 8) == 0);
  if (!digits.empty() && (result.ptr != end || !fits)) {
    throw Refusal("the source's position holds " + shown(digits) + ", which is no number of " + counted(bytes, "byte"));
  }
  while (bytes-- > 0) bytes_ += static_cast<char>(number >> (bytes * 8));
  return *this;
}

std::string Position::number() const { return spell_integer(bytes_); }

Value position_value(std::string number, const std::string& name, const Column& column) {
  if (column.is(ColumnKind::kText)) {
    throw Refusal("the sequence column " + shown(name) + " is of text, in which 9 comes after 10" +
                  "\nHINT:  Change its type to numeric.");
  }
  if (column.type == "pg_lsn") number = spell_lsn(number);
  // A fraction only parts the events of one position, as their lines do too.
  if (column.is(ColumnKind::kInteger)) number.erase(std::min(number.find('.'), number.size()));
  return {Value::Form::kExact, std::move(number)};
}

JsonEvents::JsonEvents(const Part& part, const Expected& expected) : JsonLines(part, expected) {
  for (const FileColumn& own : event_columns(expected)) {
    const std::size_t column = column_named(own.name);
    columns_[column].type = own.type;
    if (column >= kFirstPosition) positions_.push_back(column);
  }
  own_columns_ = columns_.size();
}

bool JsonEvents::next() {
  if (made_.empty()) return JsonLines::next();
  take_row();
  return true;
}

bool JsonEvents::read_row(const Json& object) {
  read_event(object);
  if (made_.empty()) return false;
  take_row();
  return true;
}

void JsonEvents::take_row() {
  const unsigned kind = made_.front().kind;
  row_ = std::move(made_.front().row);
  made_.pop_front();
  row_.resize(columns_.size());
  row_[kDeletes] = {Value::Form::kBoolean, (kind & core::kEventDeletes) != 0 ? "true" : "false"};
  row_[kKind] = {Value::Form::kExact, std::to_string(kind)};
  bare_deletion_ = (kind & (core::kEventDeletes | core::kEventTruncates)) != 0;
  may_lack_key_ = (kind & (core::kEventTruncates | kEventMayStandIn)) != 0;
}

void JsonEvents::begin(const std::string& time, const std::optional<std::string>& position, unsigned kind) {
  row_.assign(columns_.size(), {});
  kind_ = kind | (position ? 0 : core::kEventLacksPosition);
  row_[kTime] = {Value::Form::kExact, time};
  const std::size_t column = positions_.front();
  if (targets_[column]->is(ColumnKind::kTime)) {
    row_[column] = row_[kTime];
  } else if (positions_.size() == 1) {
    row_[column] = position_value(position.value_or("0"), columns_[column].name, *targets_[column]);
  }
}

void JsonEvents::add_kind(unsigned kind) { kind_ |= kind; }

void JsonEvents::read_members(const Json& image, const Decode& decode) {
  const std::vector<std::size_t>& columns = columns_of(image);
  for (std::size_t member = 0; member < columns.size(); ++member) {
    if (columns[member] < own_columns_) {
      throw Refusal(
          "the rows have a column " + shown(columns_[columns[member]].name) +
          ", but the table's sequence is for the events' positions\nHINT:  Give the sequence a column of its own.");
    }
    decode(image.items[member], member, columns[member]);
  }
}

void JsonEvents::end() {
  made_.push_back({std::move(row_), kind_});
  row_.assign(columns_.size(), {});
}

void JsonEvents::end_update(const Json& former, const std::function<void()>& read_former) {
  Made update{row_, kind_ | digest_of(former) << core::kEventDigestShift};
  // Where there is no table yet, a former key adds nothing.
  if (!expected_.columns.empty()) {
    for (std::size_t column = own_columns_; column < row_.size(); ++column) {
      if (!is_key(column)) row_[column] = {};
    }
    read_former();
    update.row.resize(row_.size());
    bool has_moved = (kind_ & kEventMayStandIn) != 0;
    for (std::size_t column = own_columns_; column < row_.size(); ++column)
      has_moved =
          has_moved || (is_key(column) && row_[column].has_text() && row_[column].text != update.row[column].text);
    if (has_moved) {
      // A stand-in loses its line when it is resolved. Any other keeps it, as its key may be new at this position.
      add_kind(core::kEventDeletes | ((kind_ & kEventMayStandIn) != 0 ? core::kEventComesFirst : 0U));
      end();
      update.kind |= core::kEventCreates;
    }
  }
  made_.push_back(std::move(update));
}

bool JsonEvents::is_key(std::size_t column) const { return contains(expected_.key, columns_[column].name); }

void JsonEvents::check_table(std::initializer_list<std::string_view> levels) {
  Names parts;
  for (const std::string_view level : levels) {
    if (!level.empty()) parts.emplace_back(level);
  }
  const std::string table = join(parts, ".");
  if (table_.empty()) table_ = table;
  if (table.empty() || table == table_ || expected_.options.force) return;
  throw Refusal("the event is of table " + shown(table) + ", but those before it are of " + shown(table_) +
                    "\nHINT:  If they are partitions or shards of one table, pass --force.",
                sqlstate::kGuard);
}

}  // namespace zipper::cli
