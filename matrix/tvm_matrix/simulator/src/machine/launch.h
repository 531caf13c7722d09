// One run of a kernel over a grid.
#pragma once

#include <vector>

#include "base/report.h"
#include "base/settings.h"
#include "machine/memory.h"
#include "machine/warp.h"

namespace sim {

struct LaunchShape {
  Dim3 grid, block;
  u32 dynamic_shared_bytes = 0;
};

class Launch {
 public:
  Launch(const Program& program, LaunchShape shape, Memory& memory, const Settings& settings, Report& report);

  // `arguments` points to the value of each parameter. Throws Stop.
  void run(void* const* arguments);

  // The allocation or variable that an address is in or near, if any.
  Region* find_region(u64 address) {
    const u64 index = variable_windows.index_of(address);
    return index < variables_.size() ? &variables_[index] : memory.find(address);
  }
  // What to call a region in a finding: "argument 2" says more than "allocation 17".
  std::string name_of(const Region& region) const;

  bool has_noted(Kind kind) const { return noted_ >> u8(kind) & 1; }
  void note(const Finding& finding);
  void arrive(const Warp& warp, const BasicBlock& barrier);
  void count(u32 instructions, u32 lanes) {
    report_.instructions += u64{instructions} * lanes;
    until_clock_ -= instructions + 1;
    if (until_clock_ < 0) watch_clock();
  }

  const Program& program;
  const LaunchShape shape;
  Memory& memory;
  const Settings& settings;
  Dim3 block_index;

  // What bar.red counts: the threads that have reached the next barrier, and those that passed the last.
  struct Tally {
    u32 threads = 0, votes = 0;
  };
  Tally arriving, released;

 private:
  void place_variables(void* const* arguments);
  void make_warps();
  void start_warp(Warp& warp, u32 index);
  void run_block();
  void update_time();
  void watch_clock();

  Report& report_;
  std::vector<Region> variables_;
  std::vector<u8> parameters_, shared_;
  std::vector<Warp> warps_;
  std::vector<Dim3> thread_indices_;
  u32 warp_count_;
  u32 noted_ = 0;
  const BasicBlock* barrier_ = nullptr;  // where this phase's first lanes stopped
  s64 until_clock_ = 0;
  Times timed_at_ = Times::now();
  double saved_at_ = timed_at_.wall;
};

}  // namespace sim
