#include <fcntl.h>
#include <unistd.h>

#include <clocale>
#include <exception>
#include <iostream>

#include "cli/arguments/parse.h"
#include "cli/errors.h"
#include "cli/output/json_line.h"
#include "cli/output/row_writer.h"

namespace zipper::cli {
namespace {

// The connection's socket would take the number of a closed stream, and receive what is printed.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
      throw Refusal("could not open /dev/null", sqlstate::kInputOutput);
  }
}

int run(int argc, const char* const* argv, Options& options) {
  occupy_closed_streams();
  const Command command = parse_arguments(argc, argv, options);
  if (command == nullptr) return kExitDone;
  Database database(options.connection);
  Extension extension(database);
  const int status = command({options, database, extension});
  std::cout.flush();
  check_output();
  return status;
}

}  // namespace
}  // namespace zipper::cli

int main(int argc, char** argv) {
  namespace cli = zipper::cli;
  // All text here is UTF-8, whatever the locale of a nightly job.
  static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8"));
  cli::Options options;
  try {
    return cli::run(argc, argv, options);
  } catch (const std::exception& error) {
    cli::print_error(error, options.output.json);
    return dynamic_cast<const cli::UsageError*>(&error) != nullptr ? cli::kExitUsage : cli::kExitRefused;
  }
}
