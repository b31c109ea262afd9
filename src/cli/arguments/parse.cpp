#include "cli/arguments/parse.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "cli/arguments/subcommand.h"
#include "cli/errors.h"
#include "cli/formats/formats.h"
#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/output/output_file.h"

namespace zipper::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  zipper init users users_2020-06-20.csv --key userid
  zipper load users users_*.csv --snapshot
  zipper run nightly.toml
  zipper asof users 2020-06-20 > users.csv
  zipper rollback users 2020-06-20

It connects as psql does: PGHOST, PGDATABASE and the other PG* variables, or -d.
Exit status: 0 done, 1 refused or problems found, 2 wrong usage.)";

void add_connection(CLI::App& app, ConnectionOptions& connection) {
  begin_group(app, "Connection");
  add_text(app, "-d,--dbname", connection.dbname, "NAME", "Database, connection string or URI");
  add_text(app, "-h,--host", connection.host, "HOST", "Server's host or socket folder");
  add_text(app, "-p,--port", connection.port, "PORT", "Server's port");
  add_text(app, "-U,--username", connection.user, "NAME", "Role to connect as");
  add_flag(app, "-w,--no-password", connection.no_password, "Never ask for a password");
  add_flag(app, "-W,--password", connection.password, "Ask for a password before connecting").excludes("--no-password");
  begin_group(app, "Options");
}

// A connection string that lacks its quotes is named among the arguments that were not expected.
std::string without_passwords(const std::string& message) {
  const bool may_hold_one = message.find("password") < message.rfind('=') && message.find('=') != std::string::npos;
  if (!may_hold_one && message.find("://") == std::string::npos) return message;
  return "an argument that seems to be a connection string, or a part of one, was not expected";
}

std::string version(bool json) {
  if (json) return JsonLine().text("version", ZIPPER_VERSION).list("formats", available_formats()).written();
  return "zipper " ZIPPER_VERSION "\nformats: " + join(available_formats()) + "\ncompression: gzip, zstd, bzip2, xz";
}

// Of init and load, which read files or another database.
void require_input(const Options& options) {
  const SourceOptions& source = options.source;
  if (source.conninfo.empty() && options.files.empty()) throw CLI::RequiredError("FILE");
  if (source.conninfo.empty()) return;
  if (!options.files.empty()) throw CLI::ExcludesError("--from", "FILE");
  if (source.query.empty() && source.table.empty()) throw CLI::RequiresError("--from", "--query or --from-table");
}

// A command's options, and the words of the command line that some settings stand for.
class SettingsParser {
 public:
  SettingsParser(Command command, Options& options) {
    app_.set_help_flag();
    std::ranges::find(loading_commands(), command, &Subcommand::command)->add_options(app_, options);
  }

  [[nodiscard]] const CLI::Option* find(const Setting& setting) const {
    return app_.get_option_no_throw(long_name(setting));
  }

  // Whether the settings give all that the option of this one needs.
  [[nodiscard]] bool can_take(const Setting& setting, const std::vector<Setting>& all) const {
    const auto is_given = [&](const CLI::Option* needed) {
      return std::ranges::any_of(all, [&](const Setting& each) { return find(each) == needed; });
    };
    return find(setting) != nullptr && std::ranges::all_of(find(setting)->get_needs(), is_given);
  }

  void add(const Setting& setting) {
    const CLI::Option& option = *find(setting);
    const std::string name = long_name(setting);
    const bool is_flag = option.get_expected_min() == 0;
    if (is_flag != setting.flag.has_value()) {
      throw UsageError(setting.name + (is_flag ? " takes true or false" : " takes a value, and not true or false"));
    }
    if (is_flag) {
      const std::string word = *setting.flag ? name : "--no-" + name.substr(2);
      if (app_.get_option_no_throw(word) != nullptr) words_.push_back(word);
    } else if (setting.is_list && option.get_type_name().starts_with("COLUMNS")) {
      if (!setting.values.empty()) words_.insert(words_.end(), {name, quote_names(setting.values)});
    } else {
      for (const std::string& value : setting.values) words_.insert(words_.end(), {name, value});
    }
  }

  // A table that exists needs no key.
  void parse() {
    if (CLI::Option* key = app_.get_option_no_throw("--key")) key->required(false);
    std::ranges::reverse(words_);
    app_.parse(words_);
  }

 private:
  static std::string long_name(const Setting& setting) {
    std::string name = "--" + setting.name;
    std::ranges::replace(name, '_', '-');
    return name;
  }

  CLI::App app_;
  Names words_;
};

}  // namespace

void parse_settings(const std::vector<Setting>& settings, Options& init, Options& load) {
  SettingsParser of_init(run_init, init);
  SettingsParser of_load(run_load, load);
  for (const Setting& setting : settings) {
    const bool is_for_init = of_init.find(setting) != nullptr;
    if (!is_for_init && of_load.find(setting) == nullptr) {
      throw UsageError(shown(setting.name) + " is no option of init or load");
    }
    if (is_for_init) of_init.add(setting);
    // end_column names the table's column, and only beside date_column the file's too.
    if (!is_for_init || of_load.can_take(setting, settings)) of_load.add(setting);
  }
  try {
    of_init.parse();
    of_load.parse();
    if (!load.source.conninfo.empty()) require_input(load);
  } catch (const CLI::ParseError& error) {
    throw UsageError(without_passwords(error.what()));
  }
}

Command parse_arguments(int argc, const char* const* argv, Options& options) {
  // A mistake in the other arguments is reported as JSON too.
  const std::span words(argv, std::find(argv, argv + argc, std::string_view("--")));
  options.output.json = std::ranges::count(words, std::string_view("--json")) > 0;
  const auto add_json = [](CLI::App& to) {
    to.add_flag("--json")
        ->description("Print the result, or the error, as one JSON object a line")
        ->disable_flag_override();
  };

  CLI::App app("Keeps the history of a PostgreSQL table from daily files.", "zipper");
  app.set_help_flag("--help", "Print this help");
  app.set_version_flag("-V,--version", version(options.output.json), "Print the version and the formats");
  add_json(app);
  app.require_subcommand(0, 1);
  app.get_formatter()->label("REQUIRED", "(required)");
  add_connection(app, options.connection);

  Command command = nullptr;
  const auto add_command = [&](CLI::App& to, const Subcommand& each,
                               const std::function<void(CLI::App&)>& add_subject) {
    CLI::App& subcommand = *to.add_subcommand(each.name, each.summary);
    subcommand.callback([&command, &each] { command = each.command; });
    subcommand.footer(std::string("Examples:\n  ") + each.examples);
    add_subject(subcommand);
    add_json(subcommand);
    if (each.add_options != nullptr) each.add_options(subcommand, options);
    add_connection(subcommand, options.connection);
  };
  for (const std::span<const Subcommand> commands : {loading_commands(), amending_commands(), reading_commands()}) {
    for (const Subcommand& each : commands) {
      add_command(app, each, [&](CLI::App& subcommand) {
        if (each.command == run_transactions || each.command == run_revert || each.command == run_job) return;
        add_text(subcommand, "TABLE", options.table, "", "In SQL's spelling, such as sales.users")
            .required(each.command != run_status);
      });
    }
  }
  CLI::App& stream = *app.add_subcommand("stream", "Keep the history of another database, by logical replication");
  stream.require_subcommand(1);
  stream.footer(
      "Examples:\n  zipper stream init shop --source 'host=db dbname=shop' --schema public\n  zipper stream run shop");
  add_json(stream);
  add_connection(stream, options.connection);
  for (const Subcommand& each : stream_commands()) {
    add_command(stream, each, [&](CLI::App& subcommand) {
      add_text(subcommand, "NAME", options.stream.name, "", "The stream's name").required();
    });
  }
  app.footer(kExamples);

  try {
    app.parse(argc, argv);
    if (command == run_init || command == run_load) require_input(options);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    std::string name;
    for (const CLI::App* given = &app; !given->get_subcommands().empty(); name += given->get_name() + " ") {
      given = given->get_subcommands().front();
    }
    const Names rest = app.remaining();
    const bool is_unknown = name.empty() && !rest.empty() && !rest.front().starts_with('-');
    throw UsageError(
        (is_unknown ? shown(without_passwords(rest.front())) + " is no command" : without_passwords(error.what())) +
        "\nTry: zipper " + name + "--help");
  }
  if (command == nullptr) throw UsageError("a command is needed\nTry: zipper --help");
  settle_output(options.output);
  return command;
}

}  // namespace zipper::cli
