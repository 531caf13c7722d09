// Checks a warp's access to memory, and finds the bytes that each lane means.
#pragma once

#include "machine/memory.h"
#include "machine/warp.h"

namespace sim {

// The part of an access that falls in one region. It is nearly always the whole.
class Reach {
 public:
  enum Purpose : u8 { reading, writing, updating };

  // Covers the first of `lanes`, and the others that share its region. Throws Stop if that first lane faults.
  Reach(Warp& warp, const Instruction& instruction, Slot address, Purpose purpose, LaneMask lanes);

  LaneMask lanes() const { return footprint_.lanes; }
  Space space() const { return region_->space; }
  // Any lane's are safe to read.
  u8* bytes(u32 lane) const { return data_ + lane * lane_stride_ + footprint_.offsets[lane]; }

  void record_read(bool read_only) const;
  void record_write(LaneMask changing) const;
  void record_update() const;

 private:
  Finding describe(Kind kind, u32 lane, const std::string& remark) const;
  [[noreturn]] void fault(u32 lane) const;
  void note(Hazard hazard) const;

  Footprint footprint_;
  Warp& warp_;
  const Instruction& instruction_;
  Purpose purpose_;
  Region* region_ = nullptr;
  u8* data_ = nullptr;
  u64 lane_stride_ = 0;
};

template <class Action>
void for_each_reach(Warp& warp, const Instruction& instruction, Slot address, Reach::Purpose purpose,
                    Action action) {
  for (LaneMask left = warp.active; left;) {
    const Reach reach(warp, instruction, address, purpose, left);
    action(reach);
    left &= ~reach.lanes();
  }
}

}  // namespace sim
