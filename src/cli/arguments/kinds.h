#pragma once

// The kinds of options. CLI11 takes long to compile, so the files that define commands know it only through this one.

#include <cstdint>
#include <functional>
#include <limits>
#include <string>

#include "cli/options.h"
#include "cli/text.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace zipper::cli {

// The rules of one option. Each returns the option, so that they can be chained.
class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required(bool is_required = true) const;
  // `other` was added before this one.
  Option needs(const std::string& other) const;
  Option excludes(const std::string& other) const;
  // `fault_of` returns what is wrong with a value, or nothing.
  Option check(const std::function<std::string(const std::string&)>& fault_of) const;
  Option between(double least, double most) const;
  Option type_name(const std::string& type) const;

  // For an option with several values.
  Option many() const;  // It takes all the words that follow.
  Option single() const;
  Option split_at(char delimiter) const;

 private:
  CLI::Option* option_;
};

inline constexpr std::int64_t kMaxCount = std::numeric_limits<std::int64_t>::max();

// An unset shell variable must not pass for an option that was left out.
[[nodiscard]] std::string not_empty(const std::string& value);

// The heading in the help for the options that follow.
void begin_group(CLI::App& app, const std::string& heading);

Option add_flag(CLI::App& app, const std::string& name, bool& value, const std::string& help);

// A flag that sets `value` to `setting`.
Option add_setting(CLI::App& app, const std::string& name, std::string& value, const std::string& setting,
                   const std::string& help);

Option add_text(CLI::App& app, const std::string& name, std::string& value, const std::string& type,
                const std::string& help);

// `store` throws a UsageError for a text that it cannot read.
Option add_parsed(CLI::App& app, const std::string& name, const std::string& type,
                  const std::function<void(const std::string&)>& store, const std::string& help);

Option add_count(CLI::App& app, const std::string& name, std::int64_t limit,
                 const std::function<void(std::int64_t)>& store, const std::string& help);

Option add_choice(CLI::App& app, const std::string& name, std::string& value, const Names& choices,
                  const std::string& help);

// It may be repeated, and a value may be empty.
Option add_values(CLI::App& app, const std::string& name, Names& values, const std::string& type,
                  const std::string& help);

// It may be repeated, as its help then says.
Option add_list(CLI::App& app, const std::string& name, Names& values, const std::string& type,
                const std::string& help);

// It may be repeated, for all columns or for one.
Option add_column_choice(CLI::App& app, const std::string& name, Names& values, const Names& choices,
                         const std::string& help);

// Options that commands of several files share.
void add_date_order(CLI::App& app, Options& options);
void add_date(CLI::App& app, Options& options, const std::string& help);
void add_dry_run(CLI::App& app, Options& options);

}  // namespace zipper::cli
