#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/layout.h"
#include "support/mix.h"
#include "support/replay.h"
#include "support/session.h"

namespace zipper::test {

// Plays mixes on a server and on the naive replay side by side. Each check returns "" or the first difference.
class Driver {
 public:
  // The layout's table must exist, tracked and empty. The driver adds its staging tables.
  Driver(Session& session, Layout layout);

  // A difference comes with the fewest statements that still show it.
  std::string check_mixes(unsigned first_seed, unsigned count);

  // `commit` tells that no transaction is open.
  std::string play_step(const Step& step, Replay& replay, bool commit);

  // Compares the rows of a relation, which may be followed by a WHERE clause, with the versions.
  std::string check_versions(const std::string& relation, const std::vector<Version>& versions);

 private:
  std::string play(const Mix& mix, bool commit);
  std::string check_refusal(const Step& step, const std::string& state, bool commit);
  std::string check_tags(const Replay& replay);
  std::string check_ids(const Step& step);
  std::string check_asof(const Replay& replay, int time);
  Mix shrink(Mix mix, bool commit);

  Session* session_;
  Layout layout_;
  std::map<std::string, std::string> ids_;
};

}  // namespace zipper::test
