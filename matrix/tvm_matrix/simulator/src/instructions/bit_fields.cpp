// Instructions on the bits and bytes within a word.
#include <algorithm>

#include "instructions/instructions.h"
#include "instructions/lanewise.h"

namespace sim {
namespace bit_fields {

u64 extract(const Modifiers& modifiers, Inputs in) {
  const u32 bits = modifiers.type.bits, start = u8(in.b), length = u8(in.c);
  if (length == 0) return 0;
  const u32 present = start < bits ? std::min(length, bits - start) : 0;
  const u64 field = present ? in.a >> start & low_bits(present) : 0;
  const bool negative = modifiers.type.is_signed() && in.a >> std::min(start + length - 1, bits - 1) & 1;
  return negative ? field | ~low_bits(present) : field;
}

u64 insert(const Modifiers& modifiers, Inputs in) {
  const u32 start = u8(in.c), length = u8(in.d);
  if (start >= modifiers.type.bits) return in.b;
  const u64 field = low_bits(length) << start;
  return (in.b & ~field) | (in.a << start & field);
}

// The variant is .shiftamt.
u64 find_leading(const Modifiers& modifiers, Inputs in) {
  const u64 value = modifiers.type.extend(in.a);
  const int width = std::bit_width(modifiers.type.is_signed() && s64(value) < 0 ? ~value : value);
  if (width == 0) return ~u64{0};
  return modifiers.variant ? modifiers.type.bits - width : width - 1;
}

u64 reverse(const Modifiers& modifiers, Inputs in) {
  u64 result = 0;
  for (u32 n = 0; n < modifiers.type.bits; ++n) result = result << 1 | (in.a >> n & 1);
  return result;
}

u64 leading_zeros(const Modifiers& modifiers, Inputs in) {
  return modifiers.type.bits - std::bit_width(in.a);
}

u64 population(const Modifiers& /*modifiers*/, Inputs in) { return std::popcount(in.a); }

// The variant is .clamp.
u64 make_mask(const Modifiers& modifiers, Inputs in) {
  const auto limit = [&](u64 count) { return modifiers.variant ? std::min<u64>(count, 32) : count % 32; };
  return low_bits(limit(in.b)) << limit(in.a);
}

u32 permute(u32 low, u32 high, u32 selectors) {
  u32 result = 0;
  for (u32 n = 0; n < 4; ++n) {
    const u32 selector = selectors >> (4 * n);
    const u32 byte = (selector & 4 ? high : low) >> (8 * (selector & 3)) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << (8 * n);
  }
  return result;
}

// Element n of a word that holds several of type T.
template <class T> u32 element(u32 word, u32 n) { return u32(s32(T(word >> (8 * sizeof(T) * n)))); }

template <class A, class B> u32 dot_product(u32 a, u32 b, u32 sum) {
  for (u32 n = 0; n < 4 / sizeof(A); ++n) sum += element<A>(a, n) * element<B>(b, n);
  return sum;
}

template <class Unsigned, class Signed> Handler dot_product_handler(Type a, Type b) {
  if (a.is_signed())
    return b.is_signed() ? whole_warp<dot_product<Signed, s8>> : whole_warp<dot_product<Signed, u8>>;
  return b.is_signed() ? whole_warp<dot_product<Unsigned, s8>> : whole_warp<dot_product<Unsigned, u8>>;
}

}  // namespace bit_fields

void decode_bit_field(Decoder& decoder) {
  using namespace bit_fields;
  const std::string_view opcode = decoder.opcode();
  const Type type = decoder.modifiers.type;
  decoder.require(type.is_integer() && type.bits >= 32);
  const bool counts = opcode == "bfind" || opcode == "clz" || opcode == "popc";
  const Slot result = decoder.output(counts ? types::b32 : type), a = decoder.input(type);
  const auto word = [&] { return decoder.input(types::b32); };
  if (opcode == "bfe") return decoder.emit(lane_by_lane<extract>, {result, a, word(), word()});
  if (opcode == "bfi")
    return decoder.emit(lane_by_lane<insert>, {result, a, decoder.input(type), word(), word()});
  if (opcode == "brev") return decoder.emit(lane_by_lane<reverse>, {result, a});
  if (opcode == "clz") return decoder.emit(lane_by_lane<leading_zeros>, {result, a});
  if (opcode == "popc") return decoder.emit(lane_by_lane<population>, {result, a});
  if (opcode == "bfind") {
    decoder.modifiers.variant = decoder.take("shiftamt");
    return decoder.emit(lane_by_lane<find_leading>, {result, a});
  }
  decoder.require(!type.is_wide());
  if (opcode == "prmt") return decoder.emit(whole_warp<permute>, {result, a, word(), word()});
  decoder.modifiers.variant = decoder.need_one_of({"wrap", "clamp"});
  decoder.emit(lane_by_lane<make_mask>, {result, a, word()});
}

void decode_dot_product(Decoder& decoder) {
  using namespace bit_fields;
  const Type a_type = decoder.modifiers.type, b_type = decoder.take_type(), word = types::b32;
  const Slot result = decoder.output(word), a = decoder.input(word), b = decoder.input(word),
             sum = decoder.input(word);
  if (decoder.opcode() == "dp4a")
    return decoder.emit(dot_product_handler<u8, s8>(a_type, b_type), {result, a, b, sum});
  const Slot bytes = decoder.temporary(word);
  emit_unpack(decoder, bytes, b, 16 * decoder.need_one_of({"lo", "hi"}));
  decoder.emit(dot_product_handler<u16, s16>(a_type, b_type), {result, a, bytes, sum});
}

}  // namespace sim
