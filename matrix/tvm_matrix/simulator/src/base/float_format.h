// Binary floating-point formats of any width, and exact rounding into them.
#pragma once

#include "base/numbers.h"

namespace sim {

enum class Rounding : u8 { nearest, zero, down, up };

struct FloatFormat {
  int exponent_bits, fraction_bits;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr u64 sign_bit() const { return u64{1} << (exponent_bits + fraction_bits); }
  constexpr u64 infinity() const { return low_bits(exponent_bits) << fraction_bits; }
  constexpr u64 nan() const { return sign_bit() - 1; }  // the one that NVIDIA's hardware produces

  double decode(u64 bits) const;
  u64 encode(double value, Rounding rounding = Rounding::nearest) const;
  // Encodes magnitude * 2^exponent.
  u64 encode(bool negative, u64 magnitude, int exponent, Rounding rounding) const;
  // Turns a subnormal number into zero, as .ftz does.
  constexpr u64 flush(u64 bits) const { return bits & infinity() ? bits : bits & sign_bit(); }
};

inline constexpr FloatFormat float16{5, 10}, bfloat16{8, 7}, float32{8, 23}, float64{11, 52};

}  // namespace sim
