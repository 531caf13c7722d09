// Short names for sized integers, and the three-part sizes and indices of a launch.
#pragma once

#include <cstdint>

namespace sim {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using u128 = unsigned __int128;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;
using s128 = __int128;

struct Dim3 {
  u32 x = 0, y = 0, z = 0;

  u64 count() const { return u64{x} * y * z; }
  // The index of the nth element, where x runs fastest.
  Dim3 element(u64 n) const { return {u32(n % x), u32(n / x % y), u32(n / x / y)}; }
};

constexpr u64 low_bits(u32 count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

constexpr s64 sign_extend(u64 value, u32 bits) { return s64(value << (64 - bits)) >> (64 - bits); }

}  // namespace sim
