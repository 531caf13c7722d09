// What this process has simulated and found so far.
#pragma once

#include <string>
#include <vector>

#include "base/finding.h"

namespace sim {

// In seconds.
struct Times {
  double wall = 0, cpu = 0;

  // The CPU time is this thread's.
  static Times now();
};

struct Report {
  u64 launches = 0;
  u64 instructions = 0;  // each counted once for every thread that ran it
  Times spent;           // in launches
  std::string running;   // the kernel, during a launch
  std::vector<Finding> findings;

  // Keeps the first finding of each kind for each kernel.
  void add(const Finding& finding);
  std::string json() const;
  // Writes FOLDER/PID.json, so that the report outlives a crash. An empty folder name writes nothing.
  void save(const std::string& folder) const;
};

}  // namespace sim
