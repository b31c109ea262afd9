#include "cli/formats/arrow_program.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <system_error>
#include <vector>

#include "cli/arrow/protocol.h"
#include "cli/errors.h"

namespace zipper::cli {
namespace {

std::filesystem::path program() {
  std::error_code none;
  return std::filesystem::read_symlink("/proc/self/exe", none).replace_filename(arrow_protocol::kProgram);
}

}  // namespace

bool has_arrow() { return access(program().c_str(), X_OK) == 0; }

void require_arrow(const std::string& task) {
  if (has_arrow()) return;
  throw Refusal("this zipper was built without Apache Arrow, which " + task +
                    "\nHINT:  Run micromamba create -p DIR -c conda-forge libparquet, and build zipper with cmake "
                    "-DZIPPER_ARROW=DIR. See docs/installing.md.",
                sqlstate::kNotSupported);
}

ArrowProgram::ArrowProgram(const Names& arguments, int stream) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  socket_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  const std::string name = program();
  std::vector<const char*> words = {name.c_str()};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  words.push_back(nullptr);
  const int error = posix_spawn(&id_, name.c_str(), &actions, nullptr, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error == 0) return;
  close(socket_);
  throw std::system_error(error, std::generic_category(), name);
}

ArrowProgram::~ArrowProgram() {
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
  close(socket_);
}

}  // namespace zipper::cli
