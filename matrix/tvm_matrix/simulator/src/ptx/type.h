// PTX's fundamental types and state spaces.
#pragma once

#include <optional>
#include <string_view>

#include "base/float_format.h"

namespace sim {

struct Type {
  enum Family : u8 { untyped, unsigned_integer, signed_integer, ieee_float, brain_float, predicate };

  Family family = untyped;
  u8 bits = 32;
  bool paired = false;  // f16x2 and bf16x2: two 16-bit values in one register

  bool operator==(const Type&) const = default;
  bool is_float() const { return family == ieee_float || family == brain_float; }
  bool is_integer() const { return family <= signed_integer; }
  bool is_signed() const { return family == signed_integer; }
  bool is_wide() const { return bits == 64; }
  u32 bytes() const { return paired ? 4 : bits / 8; }
  Type single() const { return {family, bits}; }
  Type doubled() const { return {family, u8(bits * 2)}; }
  // Zero- or sign-extends the low bits of a register to 64.
  u64 extend(u64 value) const { return is_signed() ? sign_extend(value, bits) : value & low_bits(bits); }
  FloatFormat format() const {
    if (bits == 16) return family == brain_float ? bfloat16 : float16;
    return bits == 32 ? float32 : float64;
  }
};

namespace types {
inline constexpr Type b16{Type::untyped, 16}, b32{Type::untyped, 32}, b64{Type::untyped, 64};
inline constexpr Type s32{Type::signed_integer, 32};
inline constexpr Type f16{Type::ieee_float, 16}, bf16{Type::brain_float, 16};
inline constexpr Type f32{Type::ieee_float, 32}, f64{Type::ieee_float, 64};
inline constexpr Type pred{Type::predicate, 32};
}  // namespace types

enum class Space : u8 { generic, global, constant, shared, local, param, reg };

// Both take a word without its dot.
std::optional<Type> parse_type(std::string_view word);
std::optional<Space> parse_space(std::string_view word);
const char* name_of(Space space);

}  // namespace sim
