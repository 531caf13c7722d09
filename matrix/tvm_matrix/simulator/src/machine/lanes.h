// A warp is 32 threads, its lanes, which run each instruction together.
#pragma once

#include <array>
#include <bit>

#include "base/numbers.h"

namespace sim {

inline constexpr u32 warp_size = 32;

template <class T> using Lanes = std::array<T, warp_size>;

// One bit for each lane.
using LaneMask = u32;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

constexpr bool has_lane(LaneMask mask, u32 lane) { return mask & (LaneMask{1} << lane); }
constexpr u32 first_lane(LaneMask mask) { return std::countr_zero(mask); }

template <class Action> void for_each_lane(LaneMask mask, Action action) {
  for (; mask; mask &= mask - 1) action(first_lane(mask));
}

// Tests all 32 lanes, so that the compiler can use vector instructions.
template <class Test> LaneMask lanes_where(Test test) {
  LaneMask mask = 0;
#pragma clang loop unroll(disable)
  for (u32 lane = 0; lane < warp_size; ++lane) mask |= LaneMask{test(lane)} << lane;
  return mask;
}

// Copies the lanes of `mask`.
void blend(Lanes<u32>& into, const Lanes<u32>& values, LaneMask mask);
void blend(Lanes<u64>& into, const Lanes<u64>& values, LaneMask mask);

}  // namespace sim
