// An address names its allocation or variable, so an access that strays is never mistaken for one to a
// neighbour.
#pragma once

#include "base/numbers.h"

namespace sim {

// Numbered windows of equal size. What a window holds starts a quarter of the way in, which leaves room on
// both sides.
struct Windows {
  u64 start;
  u32 window_bits;
  u64 count;

  constexpr u64 address_of(u64 index) const {
    return start + (index << window_bits) + (u64{1} << (window_bits - 2));
  }
  // Is `count` or more for an address outside all windows.
  constexpr u64 index_of(u64 address) const { return (address - start) >> window_bits; }
  constexpr bool contains(u64 address) const { return index_of(address) < count; }
  constexpr u64 largest_size() const { return u64{1} << (window_bits - 1); }
};

// No process can map these addresses, so host code that follows a device pointer crashes, as it does with a
// card.
inline constexpr Windows allocation_windows{u64{1} << 62, 38, u64{1} << 24};

// These fit the 32-bit registers that may address shared memory. They are valid as generic addresses too.
inline constexpr Windows variable_windows{u64{1} << 28, 20, 3840};

}  // namespace sim
