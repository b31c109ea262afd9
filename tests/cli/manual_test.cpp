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
  return std::regex_replace(text, std::regex(R"(\d{4}-\d\d-\d\d \d\d:\d\d)"), "CLOCK");
}

using Manual = CliTest;

TEST_F(Manual, EveryExamplePrintsWhatThePageShows) {
  const std::vector<Example> examples = read_examples(read_file(ZIPPER_SOURCE_DIR "/docs/cli.md"));
  ASSERT_FALSE(examples.empty());
  for (const Example& example : examples) {
    EXPECT_EQ(without_clock(run("exec 2>&1\n" + example.command).out), without_clock(example.output))
        << example.command;
  }
}

TEST_F(Manual, EveryFlagIsOnThePage) {
  const std::string page = read_file(ZIPPER_SOURCE_DIR "/docs/cli.md");
  std::istringstream flags(
      ok("for each in init load rollback asof; do zipper $each --help; done | grep -oE -e '--[a-z-]+'"));
  for (std::string flag; flags >> flag;) EXPECT_NE(page.find(flag), std::string::npos) << flag;
}

}  // namespace
}  // namespace zipper::test
