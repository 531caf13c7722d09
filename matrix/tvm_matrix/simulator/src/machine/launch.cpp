#include "machine/launch.h"

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <utility>

#include "base/text.h"

namespace sim {
namespace {

constexpr s64 instructions_between_clocks = 50'000;
constexpr double seconds_between_saves = 0.2;

// Another library may have told the processor to flush subnormal numbers or to round differently.
class DefaultFloatingPoint {
 public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

u32 mask_below(u32 lane) { return u32(low_bits(lane)); }

}  // namespace

Launch::Launch(const Program& program, LaunchShape shape, Memory& memory, const Settings& settings,
               Report& report)
    : program(program),
      shape(shape),
      memory(memory),
      settings(settings),
      report_(report),
      warp_count_((shape.block.count() + warp_size - 1) / warp_size) {}

void Launch::place_variables(void* const* arguments) {
  parameters_.resize(program.parameter_bytes);
  shared_.resize(program.shared_bytes + shape.dynamic_shared_bytes);
  for (const Variable& variable : program.variables) {
    const u64 index = variables_.size();
    Region& region = variables_.emplace_back();
    region.space = variable.space;
    region.name = variable.name;
    region.address = variable_windows.address_of(index);
    region.size =
        variable.storage == Variable::per_block_dynamic ? shape.dynamic_shared_bytes : variable.size;
    if (variable.storage == Variable::per_launch) {
      region.data = parameters_.data() + variable.offset;
      std::copy_n(static_cast<const u8*>(arguments[index]), region.size, region.data);
    } else if (variable.storage == Variable::per_thread) {
      region.local_offset = variable.offset;
    } else {
      region.data =
          shared_.data() + (variable.storage == Variable::per_block ? variable.offset : program.shared_bytes);
      region.shadow = Shadow(region.size, true);
    }
  }
}

void Launch::make_warps() {
  for (u32 n = 0; n < warp_count_ * warp_size; ++n) thread_indices_.push_back(shape.block.element(n));
  // With no barrier, each warp finishes before the next starts, and they can all use the same registers.
  warps_.resize(program.has_barrier ? warp_count_ : 1);
  Row poison{};
  poison.words.fill(u32(settings.poison_word()));
  for (Warp& warp : warps_) {
    warp.launch = this;
    warp.rows.assign(program.rows, poison);
    for (const Constant& constant : program.constants) {
      for (u32 lane = 0; lane < warp_size; ++lane) warp.set(constant.slot, lane, constant.value);
    }
  }
}

void Launch::start_warp(Warp& warp, u32 index) {
  warp.first_thread = index * warp_size;
  warp.alive = u32(low_bits(std::min<u64>(shape.block.count() - warp.first_thread, warp_size)));
  warp.ready.add({0, warp.alive});
  warp.local.assign(program.local_bytes * warp_size, settings.poison);
  for (const Special& special : program.specials) {
    Lanes<u32>& words = warp.lanes<u32>(special.slot);
    const auto each = [&](auto value_of) {
      for (u32 lane = 0; lane < warp_size; ++lane) words[lane] = value_of(lane);
    };
    switch (special.name) {
      case Special::tid:
        each([&](u32 lane) { return thread_indices_[warp.first_thread + lane].*special.axis; });
        break;
      case Special::ntid: words.fill(shape.block.*special.axis); break;
      case Special::ctaid: words.fill(block_index.*special.axis); break;
      case Special::nctaid: words.fill(shape.grid.*special.axis); break;
      case Special::laneid: each([](u32 lane) { return lane; }); break;
      case Special::warpid: words.fill(index); break;
      case Special::lanemask_eq: each([](u32 lane) { return u32{1} << lane; }); break;
      case Special::lanemask_lt: each([](u32 lane) { return mask_below(lane); }); break;
      case Special::lanemask_le: each([](u32 lane) { return mask_below(lane + 1); }); break;
      case Special::lanemask_gt: each([](u32 lane) { return ~mask_below(lane + 1); }); break;
      case Special::lanemask_ge: each([](u32 lane) { return ~mask_below(lane); }); break;
      case Special::dynamic_smem_size: words.fill(shape.dynamic_shared_bytes); break;
    }
  }
}

void Launch::run_block() {
  std::fill(shared_.begin(), shared_.end(), settings.poison);
  memory.timeline.start_block();
  bool first_phase = true;
  do {
    memory.timeline.start_phase();
    barrier_ = nullptr;
    released = std::exchange(arriving, {});
    for (u32 n = 0; n < warp_count_; ++n) {
      const u32 index = settings.reverse ? warp_count_ - 1 - n : n;
      Warp& warp = warps_[program.has_barrier ? index : 0];
      if (first_phase) start_warp(warp, index);
      while (!warp.at_barrier.empty()) warp.ready.add(warp.at_barrier.take_earliest());
      memory.timeline.start_turn();
      warp.take_turn();
    }
    first_phase = false;
  } while (barrier_);
}

void Launch::run(void* const* arguments) {
  const DefaultFloatingPoint floating_point;
  place_variables(arguments);
  make_warps();
  memory.timeline.start_launch();
  const u64 blocks = shape.grid.count();
  try {
    for (u64 n = 0; n < blocks; ++n) {
      block_index = shape.grid.element(settings.reverse ? blocks - 1 - n : n);
      run_block();
    }
  } catch (...) {
    update_time();
    throw;
  }
  update_time();
}

void Launch::arrive(const Warp& warp, const BasicBlock& barrier) {
  if (barrier_ && barrier_ != &barrier) {
    warp.note(Kind::divergent_sync, "waits at another barrier than the rest of its block", barrier.origin,
              first_lane(warp.active));
  }
  barrier_ = &barrier;
}

std::string Launch::name_of(const Region& region) const {
  for (u32 n = 0; n < program.parameter_count; ++n) {
    const Region& parameter = variables_[n];
    if (parameter.size == sizeof region.address &&
        !std::memcmp(parameter.data, &region.address, parameter.size)) {
      return text("argument ", n);
    }
  }
  return region.name;
}

void Launch::note(const Finding& finding) {
  noted_ |= 1U << u8(finding.kind);
  report_.add(finding);
  report_.save(settings.reports);
}

void Launch::update_time() {
  const Times before = std::exchange(timed_at_, Times::now());
  report_.spent.wall += timed_at_.wall - before.wall;
  report_.spent.cpu += timed_at_.cpu - before.cpu;
}

void Launch::watch_clock() {
  until_clock_ = instructions_between_clocks;
  update_time();
  if (settings.seconds > 0 && report_.spent.cpu > settings.seconds) {
    stop(Error::launch_timeout, Kind::too_slow,
         text("was still running when the time for simulating ran out, after ", report_.instructions,
              " thread-instructions"));
  }
  if (timed_at_.wall - saved_at_ > seconds_between_saves) {
    saved_at_ = timed_at_.wall;
    report_.save(settings.reports);
  }
}

}  // namespace sim
