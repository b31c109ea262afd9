#include "cli/commands/row_sender.h"

#include <algorithm>
#include <cstring>

#include "cli/input/value_words.h"

namespace zipper::cli {
namespace {

template <typename Number>
void put(char*& to, Number number) {
  std::memcpy(to, &number, sizeof number);
  to += sizeof number;
}

}  // namespace

bool append_sent_row(std::string& out, PlainFields values, std::span<const core::ValueForm> forms, bool may_send_text) {
  using core::ValueTag;
  const std::size_t start = out.size();
  std::size_t room = 0;
  for (const std::string_view text : values) room += sizeof(ValueTag) + sizeof(std::uint64_t) + text.size();
  out.resize(start + room);
  char* to = &out[start];
  for (std::size_t column = 0; column < values.size(); ++column) {
    const std::string_view text = values[column];
    const bool is_word = core::is_word(forms[column]);
    if (text.data() == nullptr) {
      put(to, ValueTag::kNull);
    } else if (std::uint64_t word = 0; is_word && read_word(text, forms[column], {}, word)) {
      put(to, ValueTag::kWord);
      put(to, word);
    } else if (!is_word || may_send_text) {
      put(to, ValueTag::kText);
      put(to, static_cast<std::uint32_t>(text.size()));
      to = std::ranges::copy(text, to).out;
    } else {
      out.resize(start);
      return false;
    }
  }
  out.resize(to - out.data());
  return true;
}

}  // namespace zipper::cli
