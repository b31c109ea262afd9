#include "cli/commands/row_skipper.h"

#include <cstring>
#include <utility>

#include "cli/errors.h"
#include "cli/input/value_words.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

using core::ValueForm;

constexpr std::size_t kRowsBetweenReads = 2048;
// For a guess at the number of rows.
constexpr std::size_t kBytesInValue = 12;

template <typename Item>
std::vector<Item> items_of(std::string_view message) {
  std::vector<Item> items(message.size() / sizeof(Item));
  message.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(Item));
  return items;
}

}  // namespace

std::unique_ptr<RowSkipper> RowSkipper::start(Database& database, const Request& request) {
  const bool lists =
      database.may_copy_out("CALL zipper_internal.list_digests($1, $2, nullif($3, '')::timestamptz, $4, $5)",
                            {request.table, request.source, request.date, request.is_snapshot ? "true" : "false",
                             std::to_string(request.file_bytes / (request.needs_value.size() * kBytesInValue))});
  return lists ? std::make_unique<RowSkipper>(database, request.needs_value) : nullptr;
}

RowSkipper::RowSkipper(Database& database, std::vector<bool> needs_value)
    : database_(database),
      needs_value_(std::move(needs_value)),
      digests_(database),
      forms_(items_of<ValueForm>(database.next_copied())),
      key_(items_of<core::Digest>(database.next_copied())),
      zone_(items_of<core::ZoneSpan>(database.next_copied())) {
  if (forms_.size() < needs_value_.size() || key_.size() != core::RowHasher::kMaxWords) {
    throw Refusal("the server's digests do not fit the file's columns", sqlstate::kProtocolViolation);
  }
}

inline bool RowSkipper::add_value(core::RowHasher& hasher, ValueForm form, std::string_view text) const {
  if (core::is_word(form)) {
    std::uint64_t word = 0;
    return read_word(form == ValueForm::kDecimal ? without_spare_zeros(text) : text, form, zone_, word) &&
           hasher.add_word(word);
  }
  if (form != ValueForm::kUuid) return hasher.add_bytes(text);
  const std::optional<Uuid> uuid = read_uuid(text);
  return uuid && hasher.add_bytes({uuid->data(), uuid->size()});
}

// In one piece, the sums stay in registers.
[[gnu::flatten]] std::optional<core::Digest> RowSkipper::digest_of(PlainFields values) const {
  core::RowHasher hasher(key_.data());
  for (std::size_t column = 0; column < values.size(); ++column) {
    const ValueForm form = forms_[column];
    if (form == ValueForm::kUnread) continue;
    const bool is_null = values[column].data() == nullptr;
    if (is_null ? needs_value_[column] || !hasher.add_null() : !add_value(hasher, form, values[column])) return {};
  }
  return hasher.finish();
}

bool RowSkipper::mark(const core::Digest& digest) {
  const bool is_found = digests_.mark(digest);
  skipped_ += is_found ? 1 : 0;
  return is_found;
}

bool RowSkipper::skips(PlainFields values) {
  if (++offered_ % kRowsBetweenReads == 0) digests_.take_arrived();
  const std::optional<core::Digest> digest = digest_of(values);
  return digest && mark(*digest);
}

bool RowSkipper::holds(PlainFields values) {
  const std::optional<core::Digest> digest = digest_of(values);
  if (!digest) return false;
  held_.push_back(*digest);
  for (const std::string_view value : values) {
    held_text_ += value;
    held_sizes_.push_back(value.data() == nullptr ? std::string::npos : value.size());
  }
  return true;
}

void RowSkipper::release(const std::function<void(PlainFields)>& stage) {
  if (held_.empty()) return;
  digests_.prefetch(held_);
  std::vector<std::string_view> values(needs_value_.size());
  const char* text = held_text_.data();
  auto size = held_sizes_.begin();
  for (const core::Digest& digest : held_) {
    for (std::string_view& value : values) {
      value = *size == std::string::npos ? std::string_view() : std::string_view(text, *size);
      text += value.size();
      ++size;
    }
    if (!mark(digest)) stage(values);
  }
  held_.clear();
  held_text_.clear();
  held_sizes_.clear();
}

void RowSkipper::finish() {
  digests_.await_all();
  if (skipped_ == 0) return;
  database_.query("SELECT zipper_internal.skip_rows($1, $2)",
                  {spell_bytes(digests_.marks()), std::to_string(skipped_)});
}

}  // namespace zipper::cli
