#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <utility>

namespace zipper::cli {

// Works out from a file's dates whether 01/02/2024 has the day or the month first. The server then reads them.
class DateOrder {
 public:
  static constexpr std::size_t kOrders = 3;

  // `chosen` is dmy, mdy, ymd or empty.
  explicit DateOrder(std::string chosen) : chosen_(std::move(chosen)) {}

  // Line 0 stands for an argument.
  void observe(const std::string& value, std::size_t line, const std::string& column);

  // The order, as DateStyle takes it. Refuses if the orders that fit every date disagree on one.
  [[nodiscard]] std::string settle() const;

 private:
  std::string chosen_;
  // For each order, the first date that it cannot read; for each pair, the first that they read differently.
  std::array<std::string, kOrders> misfit_;
  std::array<std::array<std::string, kOrders>, kOrders> dispute_;
};

}  // namespace zipper::cli
