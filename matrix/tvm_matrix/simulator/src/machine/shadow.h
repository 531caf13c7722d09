// Finds races and reads of unwritten memory, by keeping who last wrote and read each place.
#pragma once

#include <optional>
#include <vector>

#include "base/finding.h"
#include "machine/lanes.h"

namespace sim {

// A moment in the order of simulation, with a lane number in its low five bits.
using Stamp = u32;

// Blocks run one after another. A phase is a block's stretch between two barriers, in which each warp has one
// turn. So comparing a stamp with the starts of the current launch, block, phase and turn tells whose it is.
struct Timeline {
  static constexpr Stamp never = 0, long_ago = 1;

  Stamp launch = warp_size, block = warp_size, phase = warp_size, turn = warp_size;
  Stamp now = warp_size;  // moves on within a turn when the warp synchronises
  u32 era = 0;            // counts the times that the stamps ran out

  void start_launch() { launch = tick(); }
  void start_block() { block = tick(); }
  void start_phase() { phase = tick(); }
  void start_turn() { turn = tick(); }
  Stamp tick();
};

// Who else touched a place, with nothing to order them and this lane.
enum class Rival : u8 { none, lane, warp, block };

struct Hazard {
  u32 lane;
  Rival rival;  // none for a read of what nobody wrote
};

// The lanes of one access that fall in one region, each at its own offset.
// The other lanes repeat the first one's offset, so that a loop need not test for them.
struct Footprint {
  Lanes<u64> offsets;
  LaneMask lanes;
  u32 bytes;
};

class Shadow {
 public:
  // Shared memory is `per_block`: each block finds it unwritten.
  Shadow(u64 size, bool per_block) : size_(size), per_block_(per_block) {}

  // The host or an atomic operation wrote here. We take that to initialise all of it.
  void assume_initialised(const Timeline& time) {
    initialised_at_ = per_block_ ? time.now : Timeline::long_ago;
  }
  // `read_only` is a promise that the kernel does not write here.
  std::optional<Hazard> read(const Footprint& footprint, bool read_only, const Timeline& time);
  // Only the lanes in `changing` can race: threads often all store one value.
  std::optional<Hazard> write(const Footprint& footprint, LaneMask changing, const Timeline& time);

 private:
  struct Read {
    Footprint footprint;
    Timeline time;
  };

  void prepare(u32 bytes, const Timeline& time);
  Stamp birth(const Timeline& time) const { return per_block_ ? time.block : Timeline::long_ago; }
  // Nothing from before this can race with what happens now.
  Stamp horizon(const Timeline& time) const { return per_block_ ? time.phase : time.launch; }
  Rival rival_of(Stamp stamp, u32 lane, const Timeline& time) const;
  template <class Action> void for_each_cell(const Footprint& footprint, Action action) const;
  template <u32 cells> Stamp oldest_write(const Footprint& footprint) const;
  bool surely_written(const Footprint& footprint, const Timeline& time) const;
  std::optional<Hazard> check_read(const Footprint& footprint, const Timeline& time) const;
  void stamp_read(const Footprint& footprint, const Timeline& time);
  void stamp_waiting_reads();

  u64 size_;
  bool per_block_;
  Stamp initialised_at_ = Timeline::never;
  Stamp last_write_ = Timeline::never;
  u32 era_ = 0;
  u32 cell_bits_ = 0;                  // a cell covers as many bytes as the smallest access so far
  std::vector<Stamp> written_, read_;  // for each cell
  // Reads matter only if a write follows before the horizon moves, which is rare. Until then they wait here.
  std::vector<Read> waiting_reads_;
};

}  // namespace sim
