#include "cli/arguments/kinds.h"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/errors.h"

namespace zipper::cli {

Option Option::required(bool is_required) const { return Option(option_->required(is_required)); }
Option Option::needs(const std::string& other) const { return Option(option_->needs(other)); }
Option Option::excludes(const std::string& other) const { return Option(option_->excludes(other)); }
Option Option::type_name(const std::string& type) const { return Option(option_->type_name(type)); }
Option Option::many() const { return Option(option_->allow_extra_args()); }
Option Option::single() const { return Option(option_->expected(1)->allow_extra_args(false)); }
Option Option::split_at(char delimiter) const { return Option(option_->delimiter(delimiter)); }

Option Option::check(const std::function<std::string(const std::string&)>& fault_of) const {
  return Option(option_->check(fault_of));
}

Option Option::between(double least, double most) const {
  return Option(option_->check(CLI::Range(least, most).description("")));
}

std::string not_empty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

void begin_group(CLI::App& app, const std::string& heading) { app.option_defaults()->group(heading); }

Option add_flag(CLI::App& app, const std::string& name, bool& value, const std::string& help) {
  return Option(app.add_flag(name, value, help));
}

Option add_setting(CLI::App& app, const std::string& name, std::string& value, const std::string& setting,
                   const std::string& help) {
  return Option(app.add_flag_callback(
      name, [&value, setting] { value = setting; }, help));
}

Option add_text(CLI::App& app, const std::string& name, std::string& value, const std::string& type,
                const std::string& help) {
  return Option(app.add_option(name, value, help)).type_name(type).check(not_empty);
}

Option add_parsed(CLI::App& app, const std::string& name, const std::string& type,
                  const std::function<void(const std::string&)>& store, const std::string& help) {
  return Option(app.add_option_function<std::string>(name, store, help)).type_name(type);
}

// CLI11 would take -1 for a huge count, and 010 for 8.
Option add_count(CLI::App& app, const std::string& name, std::int64_t limit,
                 const std::function<void(std::int64_t)>& store, const std::string& help) {
  const auto read = [=](const std::string& text) {
    const std::int64_t count = to_integer(trimmed(text)).value_or(-1);
    if (count < 0 || count > limit) throw UsageError(name + " takes a whole number from 0 to " + std::to_string(limit));
    store(count);
  };
  return add_parsed(app, name, "N", read, help);
}

Option add_choice(CLI::App& app, const std::string& name, std::string& value, const Names& choices,
                  const std::string& help) {
  return Option(app.add_option(name, value, help)->transform(CLI::IsMember(choices, CLI::ignore_case).description("")))
      .type_name(join(choices, "|"));
}

Option add_values(CLI::App& app, const std::string& name, Names& values, const std::string& type,
                  const std::string& help) {
  return Option(app.add_option(name, values, help)->allow_extra_args(false)).type_name(type);
}

Option add_list(CLI::App& app, const std::string& name, Names& values, const std::string& type,
                const std::string& help) {
  return add_values(app, name, values, type, help + "; may be repeated").check(not_empty);
}

Option add_column_choice(CLI::App& app, const std::string& name, Names& values, const Names& choices,
                         const std::string& help) {
  const auto check = [=](std::string& text) {
    const std::size_t start = text.rfind('=') + 1;
    text = text.substr(0, start) + lower_case(text.substr(start));
    return std::ranges::count(choices, text.substr(start)) > 0 ? "" : "choose one of " + join(choices);
  };
  return Option(app.add_option(name, values, help)->allow_extra_args(false)->transform(CLI::Validator(check, "")))
      .type_name("[COLUMN=]" + join(choices, "|"));
}

void add_date_order(CLI::App& app, Options& options) {
  add_choice(app, "--date-order", options.date_order, {"dmy", "mdy", "ymd"}, "How to read a date such as 01/02/03");
}

void add_date(CLI::App& app, Options& options, const std::string& help) {
  add_text(app, "DATE", options.date, "", help).required();
  add_date_order(app, options);
}

void add_dry_run(CLI::App& app, Options& options) {
  add_flag(app, "--dry-run", options.dry_run, "Print the counts and change nothing");
}

}  // namespace zipper::cli
