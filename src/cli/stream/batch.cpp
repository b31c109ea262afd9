#include "cli/stream/batch.h"

#include <algorithm>
#include <climits>
#include <utility>

namespace zipper::cli {

using pgoutput::Change;
using pgoutput::Value;

bool Batch::add(const Change& change, const RowLayout& layout, const Signature& signature) {
  const bool deletes = change.kind == Change::Kind::kDelete;
  const bool has_old_row = deletes || !change.old_row.empty();
  if ((has_old_row && change.old_row.size() != layout.width) || (!deletes && change.new_row.size() != layout.width)) {
    pgoutput::refuse_malformed("Its row has another number of columns than its table.");
  }
  const auto old_value = [&](int place) { return change.old_row[place]; };
  // The old row has the large values of the replica identity, which the new one leaves out if they are unchanged.
  const auto new_value = [&](int place) {
    const Value value = change.new_row[place];
    return value.form == Value::Form::kUnchanged && has_old_row && old_value(place).is_text() ? old_value(place)
                                                                                              : value;
  };
  const auto has_key = [&](const auto& value_at) {
    return std::ranges::all_of(layout.key, [&](int place) { return place != kNotSent && value_at(place).is_text(); });
  };
  if ((has_old_row && !has_key(old_value)) || (!deletes && !has_key(new_value))) return false;

  sign(signature);
  const bool moves = !deletes && has_old_row && std::ranges::any_of(layout.key, [&](int place) {
    return old_value(place).text != new_value(place).text;
  });
  if (deletes || moves) {
    bytes_ += 'D';
    for (const int place : layout.places)
      add_value(std::ranges::count(layout.key, place) > 0 ? old_value(place) : Value());
  }
  if (deletes) return true;
  bytes_ += moves ? 'M' : static_cast<char>(change.kind);
  for (const int place : layout.places) add_value(place != kNotSent ? new_value(place) : Value());
  return true;
}

std::string Batch::take() {
  constexpr std::string_view kDigits = "0123456789abcdef";
  const std::string bytes = std::exchange(bytes_, {});
  std::string text(2 + 2 * bytes.size(), 'x');
  text.front() = '\\';
  for (char* digit = &text[2]; const char byte : bytes) {
    *digit++ = kDigits[static_cast<unsigned char>(byte) / kDigits.size()];
    *digit++ = kDigits[static_cast<unsigned char>(byte) % kDigits.size()];
  }
  return text;
}

void Batch::add_number(std::uint64_t number, std::size_t bytes) {
  while (bytes-- > 0) bytes_ += static_cast<char>(number >> (bytes * CHAR_BIT));
}

void Batch::add_value(const Value& value) {
  bytes_ += static_cast<char>(value.form);
  if (!value.is_text()) return;
  add_number(value.text.size(), sizeof(std::uint32_t));
  bytes_ += value.text;
}

void Batch::sign(const Signature& signature) {
  if (!bytes_.empty() && signature == signature_) return;
  signature_ = signature;
  bytes_ += 'S';
  add_number(signature.at, sizeof signature.at);
  for (const Cell* text : {&signature.actor, &signature.note})
    add_value(*text ? Value{Value::Form::kText, **text} : Value());
}

}  // namespace zipper::cli
