// cvt to and from pairs of 8-bit floats, which cards have from sm_89 on.
#include <algorithm>

#include "instructions/instructions.h"
#include "instructions/lanewise.h"

namespace sim {
namespace float8 {

constexpr u32 sign_bit = 0x80, nan = 0x7f;

// A magnitude's bits mean `scale` times what they mean in `format`.
struct Encoding {
  FloatFormat format;
  double scale, largest;
};

// e4m3 uses its top exponent for numbers, so it is read as the lower half of a format with one more bit.
constexpr Encoding e4m3{{5, 3}, 0x1p8, 448}, e5m2{{5, 2}, 1, 57344};

template <const Encoding& encoding> u64 encode(double value) {
  if (std::isnan(value)) return nan;
  const double magnitude = std::min(std::fabs(value), encoding.largest);
  return encoding.format.encode(magnitude / encoding.scale) | (std::signbit(value) ? sign_bit : 0);
}

template <const Encoding& encoding> double decode(u64 bits) {
  const u64 rest = bits & ~u64{sign_bit};
  const double magnitude = rest == nan ? NAN : encoding.format.decode(rest) * encoding.scale;
  return bits & sign_bit ? -magnitude : magnitude;
}

template <const Encoding& encoding> u64 from_singles(const Modifiers& /*modifiers*/, Inputs in) {
  return encode<encoding>(float32.decode(in.a)) << 8 | encode<encoding>(float32.decode(in.b));
}

template <const Encoding& encoding> u64 from_halves(const Modifiers& /*modifiers*/, Inputs in) {
  return encode<encoding>(float16.decode(in.a >> 16)) << 8 | encode<encoding>(float16.decode(in.a));
}

template <const Encoding& encoding> u64 to_halves(const Modifiers& /*modifiers*/, Inputs in) {
  return float16.encode(decode<encoding>(u8(in.a >> 8))) << 16 | float16.encode(decode<encoding>(u8(in.a)));
}

template <const Encoding& encoding> void decode_statement(Decoder& decoder) {
  const Type other = decoder.modifiers.type;
  const bool narrows = decoder.take("satfinite"), has_halves = other == Type{Type::ieee_float, 16, true};
  decoder.require(decoder.take("rn") && (has_halves || (narrows && other == types::f32)));
  const Slot result = decoder.output(types::b32), a = decoder.input(other);
  if (!narrows) return decoder.emit(lane_by_lane<to_halves<encoding>>, {result, a});
  if (has_halves) return decoder.emit(lane_by_lane<from_halves<encoding>>, {result, a});
  decoder.emit(lane_by_lane<from_singles<encoding>>, {result, a, decoder.input(other)});
}

}  // namespace float8

void decode_float8_conversion(Decoder& decoder) {
  using namespace float8;
  decoder.need_one_of({"e4m3x2", "e5m2x2"}) == 0 ? decode_statement<e4m3>(decoder)
                                                 : decode_statement<e5m2>(decoder);
}

}  // namespace sim
