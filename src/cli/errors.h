#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <utility>

namespace zipper::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitRefused = 1;
inline constexpr int kExitUsage = 2;

// The command line itself is wrong.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A file, the server or the user said no.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Refusal(std::size_t line, const std::string& message)
      : std::runtime_error("line " + std::to_string(line) + ": " + message) {}
};

class ServerError : public Refusal {
 public:
  ServerError(const std::string& message, std::string sqlstate) : Refusal(message), sqlstate_(std::move(sqlstate)) {}

  [[nodiscard]] const std::string& sqlstate() const { return sqlstate_; }

  // The server's hints speak of SQL arguments, where the user of this tool needs flags.
  [[nodiscard]] Refusal with_hint(const std::string& hint) const {
    const std::string message = what();
    return Refusal{message.substr(0, message.rfind("\nHINT:")) + "\nHINT:  " + hint};
  }

 private:
  std::string sqlstate_;
};

}  // namespace zipper::cli
