// zipper_fuzz_stream SEED RUNS: damages the messages of a replication stream at random, and decodes and batches them
// under the sanitizers. Each must be read or refused as malformed. Known faults come first, and must be named.

#include <iostream>
#include <random>

#include "cli/errors.h"
#include "cli/stream/batch.h"

namespace zipper::cli {
namespace {

using namespace std::string_literals;

std::string number(std::uint64_t value, std::size_t bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

std::string data(const std::string& body) { return "w" + std::string(24, '\0') + body; }
std::string text(const std::string& value) { return "t" + number(value.size(), 4) + value; }
std::string begin(std::uint64_t time) { return data("B" + number(90, 8) + number(time, 8) + number(7, 4)); }

// A transaction on a table with two columns, of which the first is the key.
Names sample() {
  const std::string table = number(16384, 4);
  const std::string width = number(2, 2);
  const std::string type = number(25, 4) + number(~0U, 4);
  return {begin(1000),
          data("O" + number(0, 8) + "origin\0"s),
          data("Y" + table + "public\0mood\0"s),
          data("R" + table + "public\0t\0d"s + width + "\1id\0"s + type + "\0doc\0"s + type),
          data("M\1" + number(0, 8) + "zipper\0"s + number(2, 4) + "{}"),
          data("I" + table + "N" + width + text("1") + "n"),
          data("U" + table + "K" + width + text("1") + "n" + "N" + width + text("2") + "u"),
          data("U" + table + "O" + width + text("2") + text("long") + "N" + width + "uu"),
          data("D" + table + "K" + width + text("2") + "n"),
          data("T" + number(1, 4) + '\0' + table),
          data("C\0"s + number(90, 8) + number(99, 8) + number(1000, 8)),
          "k" + number(99, 8) + number(0, 8) + '\1'};
}

// Returns the refusal, if there is one.
std::string read(const Names& messages) {
  pgoutput::Decoder decoder;
  Batch batch;
  try {
    for (const std::string& bytes : messages) {
      // A string has room to spare, in which the sanitizer would not see an overrun.
      const std::vector<char> exact(bytes.begin(), bytes.end());
      const pgoutput::Message message = decoder.decode({exact.data(), exact.size()});
      if (const auto* begun = std::get_if<pgoutput::Begin>(&message))
        static_cast<void>(instant_text(begun->committed_at));
      if (const auto* change = std::get_if<const pgoutput::Change*>(&message))
        static_cast<void>(batch.add(**change, {2, {0, kNotSent, 1}, {0}}, {}));
    }
    static_cast<void>(batch.take());
  } catch (const Refusal& refusal) {
    if (refusal.sqlstate() != sqlstate::kProtocolViolation) throw;
    return refusal.what();
  }
  return "";
}

void expect_fault(const Names& messages, const std::string& fault) {
  const std::string refusal = read(messages);
  if (!refusal.starts_with("the source sent a malformed replication message") || !refusal.ends_with(fault))
    throw std::logic_error("expected \"" + fault + "\", but got \"" + refusal + "\"");
}

void check_known_faults() {
  const Names whole = sample();
  const std::string insert = "I" + number(1, 4) + "N" + number(1, 2);
  if (!read(whole).empty()) throw std::logic_error("the sample is refused: " + read(whole));
  for (const std::string& message : whole) {
    for (std::size_t size = 0; size < message.size(); ++size)
      expect_fault({message.substr(0, size)}, "It ends too early.");
    expect_fault({message + "x"}, "It goes on after its end.");
  }
  expect_fault({"x"}, "a header of the unknown kind \"x\".");
  expect_fault({data("S")}, "data of the unknown kind \"S\".");
  expect_fault({begin(1), data(insert + "b")}, "a value of the unknown kind \"b\".");
  expect_fault({begin(1), data(insert + "n")}, "another number of columns than its table.");
  expect_fault({data(insert + "n")}, "It stands outside a transaction.");
  expect_fault({begin(1), begin(2)}, "It begins a transaction within another.");
  expect_fault({begin(std::uint64_t{1} << 63)}, "a time that is out of range.");
}

void damage(Names& messages, std::mt19937_64& dice) {
  constexpr std::string_view kLetters = "BCIUDRTMOYKNntukw\xff";
  std::string& message = messages[dice() % messages.size()];
  const std::size_t at = dice() % (message.size() + 1);
  switch (dice() % 6) {
    case 0:
      message.erase(at, dice() % 5);
      break;
    case 1:
      message.insert(at, number(dice(), dice() % 5));
      break;
    case 2:
      message.replace(at, 1, 1, kLetters[dice() % kLetters.size()]);
      break;
    case 3:
      std::swap(message, messages[dice() % messages.size()]);
      break;
    default:
      message.replace(at, 1, 1, static_cast<char>(dice() % 2 == 0 ? dice() : dice() % 4));
  }
}

int fuzz(std::uint64_t seed, std::size_t runs) {
  check_known_faults();
  std::mt19937_64 dice(seed);
  const Names whole = sample();
  std::size_t accepted = 0;
  for (std::size_t run = 0; run < runs; ++run) {
    Names messages = whole;
    for (std::size_t edits = 1 + dice() % 3; edits > 0; --edits) damage(messages, dice);
    if (read(messages).empty()) ++accepted;
  }
  std::cout << accepted << " of " << runs << " were read\n";
  return accepted > 0 && accepted < runs ? 0 : 1;
}

}  // namespace
}  // namespace zipper::cli

int main(int argc, char** argv) {
  const auto number = [&](int index) { return argc == 3 ? zipper::cli::to_integer(argv[index]) : std::nullopt; };
  try {
    if (number(1) && number(2)) return zipper::cli::fuzz(number(1).value_or(0), number(2).value_or(0));
    std::cerr << "Usage: zipper_fuzz_stream SEED RUNS\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 2;
}
