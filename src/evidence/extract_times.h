// When a table's extracts were taken. The times are read when they are first needed.
#pragma once

#include "catalog/table.h"

namespace zipper {

class ExtractTimes {
 public:
  explicit ExtractTimes(const Table& table) : table_(table) {}
  void forget() { is_read_ = false; }

  // Both as in core::ExtractFacts. They also count the extracts that have been taken back since.
  bool has_any_from(Time time) { return !read().all_.empty() && all_.back() >= time; }
  Time before(Time time);
  // Those of every key, sorted.
  std::span<const Time> full() { return read().full_; }
  Time pruned_before() { return read().pruned_before_; }

 private:
  ExtractTimes& read();

  const Table& table_;
  bool is_read_ = false;
  Vector<Time> all_;
  Vector<Time> full_;
  Time pruned_before_ = kDawn;
};

// Tells later writes of that time or before that they must look for listings.
void mark_listed(const Table& table, Time at);

}  // namespace zipper
