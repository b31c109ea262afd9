#include "cli/stream/pgoutput.h"

#include <climits>

#include "cli/errors.h"
#include "cli/text.h"

namespace zipper::cli::pgoutput {
namespace {

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(std::size_t bytes) {
    if (bytes > rest_.size()) refuse_malformed("It ends too early.");
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

  char letter() { return take(1).front(); }

  template <typename Number>
  Number number() {
    std::uint64_t value = 0;
    for (const char byte : take(sizeof(Number))) value = value << CHAR_BIT | static_cast<unsigned char>(byte);
    return static_cast<Number>(value);
  }

  // PostgreSQL's times run from the year 4714 BC to 294276.
  Instant instant() {
    constexpr Instant kFirst = -211'813'488'000'000'000;
    constexpr Instant kBeyondLast = 9'223'371'331'200'000'000;
    const auto time = number<Instant>();
    if (time < kFirst || time >= kBeyondLast) refuse_malformed("It has a time that is out of range.");
    return time;
  }

  std::string_view string() {
    const std::string_view text = take(rest_.find('\0'));
    take(1);
    return text;
  }

  std::string_view counted() { return take(number<std::uint32_t>()); }

  void finish() const {
    if (!rest_.empty()) refuse_malformed("It goes on after its end.");
  }

 private:
  std::string_view rest_;
};

[[noreturn]] void refuse_letter(const std::string& what, char letter) {
  refuse_malformed("It has " + what + " of the unknown kind " + shown(as_utf8({&letter, 1})) + ".");
}

void read_row(Cursor& cursor, std::vector<Value>& row) {
  for (auto count = cursor.number<std::uint16_t>(); count > 0; --count) {
    const char form = cursor.letter();
    if (form != 'n' && form != 'u' && form != 't') refuse_letter("a value", form);
    row.push_back({static_cast<Value::Form>(form), form == 't' ? cursor.counted() : std::string_view()});
  }
}

void read_change(Cursor& cursor, Change::Kind kind, Change& change) {
  change.kind = kind;
  change.relation = cursor.number<Oid>();
  change.old_row.clear();
  change.new_row.clear();
  char row = cursor.letter();
  if (kind != Change::Kind::kInsert && (row == 'K' || row == 'O')) {
    read_row(cursor, change.old_row);
    if (kind == Change::Kind::kDelete) return;
    row = cursor.letter();
  }
  if (row != 'N' || kind == Change::Kind::kDelete) refuse_letter("a row", row);
  read_row(cursor, change.new_row);
}

// Its name and replica identity are of no use: the catalog tells more.
Relation read_relation(Cursor& cursor) {
  Relation relation{cursor.number<Oid>(), {}};
  cursor.string();
  cursor.string();
  cursor.letter();
  for (auto count = cursor.number<std::uint16_t>(); count > 0; --count) {
    cursor.letter();
    relation.attributes.push_back({std::string(cursor.string()), cursor.number<Oid>(), cursor.number<std::int32_t>()});
  }
  return relation;
}

Truncate read_truncate(Cursor& cursor) {
  Truncate truncate;
  auto count = cursor.number<std::uint32_t>();
  cursor.letter();
  for (; count > 0; --count) truncate.relations.push_back(cursor.number<Oid>());
  return truncate;
}

Message read_data(Cursor& cursor, Change& change) {
  cursor.take(2 * sizeof(Lsn));
  const Instant sent_at = cursor.instant();
  switch (const char kind = cursor.letter()) {
    case 'B':
      return Begin{cursor.number<Lsn>(), cursor.instant(), sent_at, cursor.number<std::uint32_t>()};
    case 'C': {
      cursor.take(1 + sizeof(Lsn));
      const Commit commit{cursor.number<Lsn>()};
      cursor.instant();
      return commit;
    }
    case 'I':
    case 'U':
    case 'D':
      read_change(cursor, static_cast<Change::Kind>(kind), change);
      return &change;
    case 'R':
      return read_relation(cursor);
    case 'T':
      return read_truncate(cursor);
    case 'M': {
      const bool is_transactional = (cursor.letter() & 1) != 0;
      cursor.take(sizeof(Lsn));
      return Emitted{is_transactional, cursor.string(), cursor.counted()};
    }
    case 'O':
      cursor.take(sizeof(Lsn));
      cursor.string();
      return Ignored{};
    case 'Y':
      cursor.take(sizeof(Oid));
      cursor.string();
      cursor.string();
      return Ignored{};
    default:
      refuse_letter("data", kind);
  }
}

Keepalive read_keepalive(Cursor& cursor) {
  const auto position = cursor.number<Lsn>();
  cursor.take(sizeof(Instant));
  return {position, cursor.letter() != 0};
}

}  // namespace

Message Decoder::decode(std::string_view bytes) {
  Cursor cursor(bytes);
  const char kind = cursor.letter();
  if (kind != 'k' && kind != 'w') refuse_letter("a header", kind);
  Message message = kind == 'k' ? read_keepalive(cursor) : read_data(cursor, change_);
  cursor.finish();

  const auto* emitted = std::get_if<Emitted>(&message);
  const bool begins = std::holds_alternative<Begin>(message);
  const bool commits = std::holds_alternative<Commit>(message);
  const bool needs_transaction = commits || std::holds_alternative<const Change*>(message) ||
                                 std::holds_alternative<Truncate>(message) ||
                                 (emitted != nullptr && emitted->is_transactional);
  if (begins && is_in_transaction_) refuse_malformed("It begins a transaction within another.");
  if (needs_transaction && !is_in_transaction_) refuse_malformed("It stands outside a transaction.");
  if (begins || commits) is_in_transaction_ = begins;
  return message;
}

void refuse_malformed(const std::string& fault) {
  throw Refusal("the source sent a malformed replication message\nDETAIL:  " + fault, sqlstate::kProtocolViolation);
}

}  // namespace zipper::cli::pgoutput
