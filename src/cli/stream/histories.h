// What a stream does to its histories, in the target's open transaction.
#pragma once

#include "cli/stream/state.h"

namespace zipper::cli {

struct Differences {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;

  [[nodiscard]] std::int64_t total() const { return inserted + updated + deleted; }
};

class Histories {
 public:
  // A trial is rolled back, and so tells nobody of its gaps.
  Histories(Database& target, Stream& stream, bool is_trial = false)
      : target_(target), stream_(stream), is_trial_(is_trial) {}

  [[nodiscard]] Database& target() const { return target_; }
  [[nodiscard]] Stream& stream() const { return stream_; }
  [[nodiscard]] bool is_trial() const { return is_trial_; }
  // With the stream's state.
  void commit();

  // Makes a temporary table with the columns that the history keeps, and returns its name.
  std::string make_stand_in(const Shape& shape);
  void drop_stand_in(const std::string& stand_in);

  // Makes the history, which is in a gap until its first copy.
  void start(StreamedTable& table, const Definition& definition, const std::string& stand_in);
  void stop(const StreamedTable& table);
  // Gives the history and its view these columns.
  void reshape(StreamedTable& table, const Shape& shape);

  void apply(StreamedTable& table, Batch& batch);
  void truncate(const StreamedTable& table, const Signature& signature);
  // Merges the stand-in's rows as a snapshot. A trial only counts.
  Differences merge(const StreamedTable& table, const std::string& stand_in, Instant at);

  // The gap starts when the table was last checked, or at `since` if that is earlier.
  void open_gap(StreamedTable& table, const std::string& reason, std::optional<Instant> since = std::nullopt);
  void close_gap(StreamedTable& table, Instant until);

 private:
  void record_gap(const StreamedTable& table, std::optional<Instant> since, std::optional<Instant> until,
                  const std::string& reason);

  Database& target_;
  Stream& stream_;
  bool is_trial_;
  int stand_ins_ = 0;
};

// The target's connection, for a command that writes histories.
void prepare_target(Database& target);

}  // namespace zipper::cli
