#include <array>
#include <regex>
#include <sstream>
#include <vector>

#include "cli_test.h"

namespace zipper::test {
namespace {

struct Example {
  std::string command;
  std::string output;
};

// In a console block, "$ " starts a command and "> " continues it. The other lines are what it prints.
std::vector<Example> read_examples(const std::string& page) {
  std::vector<Example> examples;
  std::istringstream lines(page);
  bool in_block = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) {
      in_block = line == "```console";
    } else if (in_block) {
      if (line.starts_with("$ ")) examples.emplace_back();
      const bool typed = line.starts_with("$ ") || line.starts_with("> ");
      (typed ? examples.back().command : examples.back().output) += line.substr(typed ? 2 : 0) + "\n";
    }
  }
  return examples;
}

std::string without_clock(const std::string& text) {
  return std::regex_replace(text, std::regex(R"(\d{4}-\d\d-\d\d \d\d:\d\d(?!:))"), "CLOCK");
}

constexpr std::array kPages = {"cli.md",        "cli/loading.md", "cli/formats.md",
                               "cli/events.md", "cli/reading.md", "cli/periods.md"};

std::string read_page(const std::string& page) { return read_file(ZIPPER_SOURCE_DIR "/docs/" + page); }

class ManualPage : public CliTest, public testing::WithParamInterface<const char*> {};

TEST_P(ManualPage, EveryExamplePrintsWhatItShows) {
  const std::vector<Example> examples = read_examples(read_page(GetParam()));
  ASSERT_FALSE(examples.empty());
  for (const Example& example : examples) {
    EXPECT_EQ(without_clock(run("exec 2>&1\n" + example.command).out), without_clock(example.output))
        << example.command;
  }
}

INSTANTIATE_TEST_SUITE_P(Manual, ManualPage, testing::ValuesIn(kPages));

using Manual = CliTest;

TEST_F(Manual, EveryCommandAndFlagIsInIt) {
  std::string manual = read_page("cli/stream.md");
  for (const char* page : kPages) manual += read_page(page);
  std::istringstream words(
      ok("for each in $(zipper --help | sed -nE '/^Subcommands/,/^$/s/^  ([a-z]+) .*/\\1/p'); do\n"
         "  echo zipper $each; zipper $each --help | grep -oE -e '--[a-z-]+'\n"
         "done | sort -u"));
  std::size_t count = 0;
  for (std::string word; std::getline(words, word); ++count) EXPECT_NE(manual.find(word), std::string::npos) << word;
  EXPECT_GT(count, 70);
}

}  // namespace
}  // namespace zipper::test
