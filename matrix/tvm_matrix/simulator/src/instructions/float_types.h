// Types that let one function template serve every floating-point type. Each converts to a C++ type for
// arithmetic.
#pragma once

#include "instructions/lanewise.h"

namespace sim {

// A float under .ftz: subnormal inputs and results are zero.
class Flushed {
 public:
  Flushed(float value) : bits_(flush(to_word(value))) {}
  operator float() const { return std::bit_cast<float>(flush(bits_)); }

 private:
  static u32 flush(u32 bits) {
    return bits & u32(float32.infinity()) ? bits : bits & u32(float32.sign_bit());
  }

  u32 bits_;
};

// Gives an inexact result an odd last bit, so that rounding it again to fewer bits cannot meet a false tie.
// `error` has the sign of what is missing from `rounded`.
template <class T> T rounded_to_odd(T rounded, double error) {
  const WordOf<T> bits = std::bit_cast<WordOf<T>>(rounded);
  const bool is_inexact = error < 0 || error > 0, is_too_large = (error < 0) != std::signbit(rounded);
  return std::bit_cast<T>(is_inexact ? (bits - is_too_large) | 1 : bits);
}

inline float odd_single(double value) { return rounded_to_odd(float(value), value - double(float(value))); }

// The 16-bit floats. A double holds their sums and products closely enough that rounding it gives the right
// result. FloatFormat would give the same, but these need no branches, so they serve a whole warp at once.
class Half {
 public:
  Half(double value)
      : bits_(std::isnan(value) ? u32(float16.nan()) : std::bit_cast<u16>(_Float16(odd_single(value)))) {}
  operator double() const { return float(std::bit_cast<_Float16>(u16(bits_))); }

 private:
  u32 bits_;
};

// The upper half of a float.
class Brain {
 public:
  Brain(double value)
      : bits_(std::isnan(value) ? u32(bfloat16.nan()) : nearest(std::bit_cast<u32>(odd_single(value)))) {}
  operator double() const { return std::bit_cast<float>(bits_ << 16); }

 private:
  static u32 nearest(u32 single) { return (single + 0x7fff + (single >> 16 & 1)) >> 16; }

  u32 bits_;
};

// The C++ type in which T computes.
template <class T> using Real = decltype(+std::declval<T>());

// Calls choose<T>() with the type for a PTX floating-point type, or for one half of a pair.
template <class Choose> Handler for_float(const Modifiers& modifiers, Choose choose) {
  const Type type = modifiers.type;
  if (type == types::f32)
    return modifiers.ftz ? choose.template operator()<Flushed>() : choose.template operator()<float>();
  if (!type.is_float() || modifiers.ftz) return nullptr;
  if (type == types::f64) return choose.template operator()<double>();
  return type.family == Type::brain_float ? choose.template operator()<Brain>()
                                          : choose.template operator()<Half>();
}

}  // namespace sim
