#include "instructions/lanewise.h"

namespace sim {

[[gnu::noinline]] void run_lane_by_lane(Warp& warp, const Instruction& instruction, LaneFunction function) {
  for_each_lane(warp.active, [&](u32 lane) {
    const auto input = [&](int n) { return warp.get(instruction.operands[n], lane); };
    warp.set(instruction.operands[0], lane,
             function(instruction.modifiers, {input(1), input(2), input(3), input(4)}));
  });
}

}  // namespace sim
