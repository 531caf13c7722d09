// cvt
#include <algorithm>

#include "instructions/float_types.h"
#include "instructions/instructions.h"

namespace sim {
namespace conversion {

// Bits of Modifiers::variant.
constexpr u8 to_whole_number = 1, rectified = 2;

s128 lowest(Type type) { return type.is_signed() ? -(s128{1} << (type.bits - 1)) : 0; }
s128 highest(Type type) { return low_bits(type.bits - type.is_signed()); }

s128 integer_value(Type type, u64 bits) {
  return type.is_signed() ? s128{s64(type.extend(bits))} : s128{type.extend(bits)};
}

double whole_number(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::nearest: return std::nearbyint(value);
    case Rounding::zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: break;
  }
  return std::ceil(value);
}

// .ftz is about f32 alone.
u64 flush_single(const Modifiers& modifiers, Type type, u64 bits) {
  return modifiers.ftz && type == types::f32 ? float32.flush(bits) : bits;
}

double float_value(const Modifiers& modifiers, u64 bits) {
  const double value = modifiers.source.format().decode(flush_single(modifiers, modifiers.source, bits));
  return modifiers.variant & to_whole_number ? whole_number(value, modifiers.rounding) : value;
}

u64 integer_to_integer(const Modifiers& modifiers, Inputs in) {
  const Type type = modifiers.type;
  const s128 value = integer_value(modifiers.source, in.a);
  return type.extend(u64(modifiers.saturate ? std::clamp(value, lowest(type), highest(type)) : value));
}

u64 integer_to_float(const Modifiers& modifiers, Inputs in) {
  s128 value = integer_value(modifiers.source, in.a);
  if (modifiers.saturate) value = value > 0;
  return modifiers.type.format().encode(value < 0, u64(value < 0 ? -value : value), 0, modifiers.rounding);
}

u64 float_to_integer(const Modifiers& modifiers, Inputs in) {
  const Type type = modifiers.type;
  const double value = float_value(modifiers, in.a);
  if (std::isnan(value))
    return type.is_wide() || modifiers.source.is_wide() ? type.extend(u64{1} << (type.bits - 1)) : 0;
  const u64 magnitude = std::fabs(value) < 0x1p64 ? u64(std::fabs(value)) : ~u64{0};
  return u64(std::clamp(value < 0 ? -s128{magnitude} : s128{magnitude}, lowest(type), highest(type)));
}

u64 float_to_float(const Modifiers& modifiers, Inputs in) {
  double value = float_value(modifiers, in.a);
  if (modifiers.saturate) value = value > 0 ? std::min(value, 1.0) : 0;
  if (modifiers.variant & rectified && value <= 0) value = 0;
  return flush_single(modifiers, modifiers.type, modifiers.type.format().encode(value, modifiers.rounding));
}

template <class To, class From> To cast(From value) { return To(value); }

Handler integer_cast(Type to, Type from, Slot source) {
  if (to.bits == 32 && from.bits >= 32) return source.wide ? whole_warp<cast<u32, u64>> : move_handler(false);
  if (source.wide || to.bits <= from.bits) return nullptr;
  if (from.bits == 32) return from.is_signed() ? whole_warp<cast<s64, s32>> : whole_warp<cast<u64, u32>>;
  if (to.bits != 32) return nullptr;
  if (from.bits == 16) return from.is_signed() ? whole_warp<cast<s32, s16>> : whole_warp<cast<u32, u16>>;
  return from.is_signed() ? whole_warp<cast<s32, s8>> : whole_warp<cast<u32, u8>>;
}

Handler float_cast(Type to, Type from) {
  if (to == types::f32 && from == types::s32) return whole_warp<cast<float, s32>>;
  if (to == types::f32 && from == types::f16) return whole_warp<cast<float, Half>>;
  if (to == types::f32 && from == types::bf16) return whole_warp<cast<float, Brain>>;
  if (to == types::f16 && from == types::f32) return whole_warp<cast<Half, float>>;
  return to == types::bf16 && from == types::f32 ? whole_warp<cast<Brain, float>> : nullptr;
}

// The commonest conversions are plain casts. They only go faster this way.
Handler fast_handler(const Modifiers& modifiers, Slot result, Slot source) {
  const Type to = modifiers.type, from = modifiers.source;
  if (modifiers.saturate || result.wide != to.is_wide()) return nullptr;
  if (to.is_integer() && from.is_integer()) return integer_cast(to, from, source);
  const bool is_plain = modifiers.rounding == Rounding::nearest && !modifiers.ftz && !modifiers.variant;
  return is_plain && !source.wide ? float_cast(to, from) : nullptr;
}

Handler general_handler(Type to, Type from) {
  if (from.is_float()) return to.is_float() ? lane_by_lane<float_to_float> : lane_by_lane<float_to_integer>;
  return to.is_float() ? lane_by_lane<integer_to_float> : lane_by_lane<integer_to_integer>;
}

}  // namespace conversion

void decode_conversion(Decoder& decoder) {
  using namespace conversion;
  if (decoder.has("e4m3x2") || decoder.has("e5m2x2")) return decode_float8_conversion(decoder);
  Modifiers& modifiers = decoder.modifiers;
  const Type to = modifiers.type, from = modifiers.source = decoder.take_type();
  const auto integral = decoder.take_one_of({"rni", "rzi", "rmi", "rpi"});
  decoder.require(!from.paired && to != types::pred && from != types::pred &&
                  (integral || to.is_float() || !from.is_float()));
  modifiers.rounding = integral ? Rounding(*integral) : decoder.take_rounding().value_or(Rounding::nearest);
  modifiers.ftz = decoder.take("ftz");
  modifiers.saturate = decoder.take("sat");
  modifiers.variant = (integral ? to_whole_number : 0) |
                      (to.is_float() && from.is_float() && decoder.take("relu") ? rectified : 0);

  const Slot result = decoder.roomy_output(decoder.take_operand(), to);
  const Slot source = decoder.roomy_input(decoder.take_operand(), from);
  if (!to.paired) {
    const Handler fast = fast_handler(modifiers, result, source);
    return decoder.emit(fast ? fast : general_handler(to, from), {result, source});
  }
  const Slot high = decoder.temporary(to), low = decoder.temporary(to);
  decoder.emit(general_handler(to, from), {high, source});
  decoder.emit(general_handler(to, from), {low, decoder.input(from)});
  emit_pack(decoder, result, low, high, 16);
}

}  // namespace sim
