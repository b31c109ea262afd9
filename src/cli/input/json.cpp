#include "cli/input/json.h"

#include <simdjson.h>

#include <algorithm>

#include "cli/errors.h"
#include "cli/input_limits.h"
#include "cli/spelling.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

namespace ondemand = simdjson::ondemand;

std::string_view without_spaces(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

[[noreturn]] void refuse_syntax(const std::string& detail) {
  throw Refusal("this is not a whole JSON object\nDETAIL:  " + detail);
}

void write(const Json& json, std::string& out) {
  if (!json.is_nested()) {
    out += json.type == Json::Type::kString ? json_string(json.text) : std::string(json.is_null() ? "null" : json.text);
    return;
  }
  const bool object = json.type == Json::Type::kObject;
  out += object ? '{' : '[';
  for (const Json& item : json.items) {
    if (&item != json.items.data()) out += ',';
    if (object) out += json_string(item.name) + ':';
    write(item, out);
  }
  out += object ? '}' : ']';
}

}  // namespace

bool Json::has(std::string_view member) const { return std::ranges::find(items, member, &Json::name) != items.end(); }

const Json& Json::operator[](std::string_view member) const {
  static const Json null;
  const auto found = std::ranges::find(items, member, &Json::name);
  return found == items.end() ? null : *found;
}

std::string Json::written() const {
  std::string out;
  write(*this, out);
  return out;
}

struct JsonParser::State {
  // simdjson checks a value only when it is read, so this reads them all.
  void read(ondemand::value value, Json& json, std::size_t depth) {
    if (++values > kMaxJsonValues) {
      throw Refusal("the row has more than the limit of " + std::to_string(kMaxJsonValues) + " values",
                    sqlstate::kPastLimit);
    }
    const std::string_view token = value.raw_json_token();
    if (token.starts_with('"')) {
      json.type = Json::Type::kString;
      json.text = value.get_string();
    } else if (!token.starts_with('{') && !token.starts_with('[')) {
      read_token(without_spaces(token), json);
    } else if (depth > kMaxNesting) {
      throw Refusal(nested_too_deep(), sqlstate::kPastLimit);
    } else if (token.starts_with('[')) {
      json.type = Json::Type::kArray;
      for (auto item : value.get_array()) read(item.value(), json.items.emplace_back(), depth + 1);
    } else {
      json.type = Json::Type::kObject;
      for (ondemand::field member : value.get_object()) {
        Json& item = json.items.emplace_back();
        item.name = member.unescaped_key();
        read(member.value(), item, depth + 1);
      }
    }
  }

  static void read_token(std::string_view token, Json& json) {
    if (token == "null") return;
    const bool boolean = token == "true" || token == "false";
    if (!boolean && (token.empty() || !is_plain_number(token))) refuse_syntax(shown(token) + " is no value of JSON.");
    json.type = boolean ? Json::Type::kBoolean : Json::Type::kNumber;
    json.text = token;
  }

  ondemand::parser parser;
  std::string padded;
  Json root;
  std::size_t values = 0;
};

JsonParser::JsonParser() : state_(std::make_unique<State>()) {}

JsonParser::~JsonParser() = default;

const Json& JsonParser::parse(std::string_view text) {
  State& state = *state_;
  state.root.type = Json::Type::kNull;
  state.root.items.clear();
  state.values = 0;
  text = without_spaces(text);
  if (text == "null") return state.root;
  state.padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
  try {
    ondemand::document document = state.parser.iterate(state.padded.data(), text.size(), state.padded.size());
    if (document.is_scalar()) refuse_syntax("It starts with " + shown(text) + ".");
    // Otherwise simdjson would look for the closing bracket beyond the end.
    if (text.back() != (text.front() == '{' ? '}' : ']'))
      refuse_syntax("It does not end in its closing bracket. Is the file cut off?");
    state.read(document.get_value(), state.root, 0);
    if (document.current_location().error() == simdjson::SUCCESS) refuse_syntax("More follows its closing bracket.");
  } catch (const simdjson::simdjson_error& error) {
    refuse_syntax(error.what());
  }
  return state.root;
}

}  // namespace zipper::cli
