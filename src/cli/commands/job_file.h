#pragma once

#include <string>
#include <vector>

#include "cli/options.h"

namespace zipper::cli {

// One [[table]] of a job file.
struct JobTable {
  Options init;
  Options load;  // The files of both are patterns.
};

// `given` are the options of zipper run. Whatever is wrong in the file is a UsageError.
[[nodiscard]] std::vector<JobTable> read_job_file(const Options& given);

}  // namespace zipper::cli
