#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <utility>

namespace zipper::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitRefused = 1;
inline constexpr int kExitUsage = 2;

// The SQLSTATEs of what the tool refuses by itself. Each is the one that the server gives for the like.
namespace sqlstate {
inline constexpr const char* kCannotConnect = "08001";
inline constexpr const char* kConnectionLost = "08006";
inline constexpr const char* kCommitInDoubt = "08007";
inline constexpr const char* kProtocolViolation = "08P01";
inline constexpr const char* kNotSupported = "0A000";
inline constexpr const char* kBadDate = "22007";
inline constexpr const char* kBadArgument = "22023";
inline constexpr const char* kBadFile = "22P04";
inline constexpr const char* kGuard = "23000";
inline constexpr const char* kNullValue = "23502";
inline constexpr const char* kOverlap = "23P01";
inline constexpr const char* kChangedMeanwhile = "40001";
inline constexpr const char* kNoRight = "42501";
inline constexpr const char* kNameTaken = "42701";
inline constexpr const char* kNoColumn = "42703";
inline constexpr const char* kNoType = "42704";
inline constexpr const char* kExists = "42710";
inline constexpr const char* kWrongType = "42804";
inline constexpr const char* kNotTable = "42809";
inline constexpr const char* kNoTable = "42P01";
inline constexpr const char* kTableExists = "42P07";
inline constexpr const char* kPastLimit = "54000";
inline constexpr const char* kTooManyColumns = "54011";
inline constexpr const char* kWrongState = "55000";
inline constexpr const char* kInUse = "55006";
inline constexpr const char* kCancelled = "57014";
inline constexpr const char* kInputOutput = "58030";
inline constexpr const char* kNoFile = "58P01";
inline constexpr const char* kNoData = "P0002";
inline constexpr const char* kInternal = "XX000";
}  // namespace sqlstate

// The command line itself is wrong.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A file, the server or the user said no.
class Refusal : public std::runtime_error {
 public:
  explicit Refusal(const std::string& message, std::string state = sqlstate::kBadFile)
      : std::runtime_error(message), sqlstate_(std::move(state)) {}
  Refusal(std::size_t line, const std::string& message, std::string state = sqlstate::kBadFile)
      : Refusal("line " + std::to_string(line) + ": " + message, std::move(state)) {}

  [[nodiscard]] const std::string& sqlstate() const { return sqlstate_; }

  [[nodiscard]] Refusal in(const std::string& place) const { return Refusal(place + ": " + what(), sqlstate_); }

  // The server's hints speak of SQL arguments, where the user of this tool needs flags.
  [[nodiscard]] Refusal with_hint(const std::string& hint) const {
    const std::string message = what();
    return Refusal(message.substr(0, message.rfind("\nHINT:")) + "\nHINT:  " + hint, sqlstate_);
  }

 private:
  std::string sqlstate_;
};

class ServerError : public Refusal {
 public:
  using Refusal::Refusal;
};

}  // namespace zipper::cli
