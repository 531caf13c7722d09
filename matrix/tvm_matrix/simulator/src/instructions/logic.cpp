// Bitwise logic, which serves predicates too, and shifts.
#include <algorithm>

#include "instructions/instructions.h"
#include "instructions/lanewise.h"

namespace sim {
namespace logic {

template <class Word> Word both(Word a, Word b) { return a & b; }
template <class Word> Word either(Word a, Word b) { return a | b; }
template <class Word> Word differing(Word a, Word b) { return a ^ b; }
template <class Word> Word inverse(Word a) { return ~a; }

u32 truth_table(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (u32 row = 0; row < 8; ++row) {
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return result;
}

// A shift by the width or more shifts everything out.
template <class Word> Word shift_left(Word a, u32 count) { return count < 8 * sizeof(Word) ? a << count : 0; }

template <class T> T shift_right(T a, u32 count) {
  constexpr u32 bits = 8 * sizeof(T);
  return std::is_signed_v<T> || count < bits ? T(a >> std::min(count, bits - 1)) : 0;
}

template <bool left, bool clamp> u32 funnel_shift(u32 low, u32 high, u32 count) {
  const u64 joined = u64{high} << 32 | low;
  count = clamp ? std::min(count, 32U) : count % 32;
  return u32(left ? joined << count >> 32 : joined >> count);
}

}  // namespace logic

Handler negation_handler() { return whole_warp<logic::inverse<u32>>; }

Handler logic_handler(std::string_view operation, bool wide) {
  using namespace logic;
  if (operation == "and") return wide ? whole_warp<both<u64>> : whole_warp<both<u32>>;
  if (operation == "or") return wide ? whole_warp<either<u64>> : whole_warp<either<u32>>;
  return wide ? whole_warp<differing<u64>> : whole_warp<differing<u32>>;
}

void decode_logic(Decoder& decoder) {
  using namespace logic;
  const Type type = decoder.modifiers.type;
  const Slot result = decoder.output(type), a = decoder.input(type);
  if (decoder.opcode() == "not")
    return decoder.emit(type.is_wide() ? whole_warp<inverse<u64>> : negation_handler(), {result, a});
  const Slot b = decoder.input(type);
  if (decoder.opcode() != "lop3")
    return decoder.emit(logic_handler(decoder.opcode(), type.is_wide()), {result, a, b});
  decoder.require(type == types::b32);
  decoder.emit(whole_warp<truth_table>, {result, a, b, decoder.input(type), decoder.input(type)});
}

void decode_shift(Decoder& decoder) {
  using namespace logic;
  const Type type = decoder.modifiers.type;
  const Slot result = decoder.output(type), a = decoder.input(type), b = decoder.input(types::b32);
  if (decoder.opcode() == "shl") {
    return decoder.emit(type.is_wide() ? whole_warp<shift_left<u64>> : whole_warp<shift_left<u32>>,
                        {result, a, b});
  }
  if (decoder.opcode() == "shr") {
    return decoder.emit(for_integer(type, []<class T> { return whole_warp<shift_right<T>>; }),
                        {result, a, b});
  }
  constexpr Handler funnels[2][2] = {
      {whole_warp<funnel_shift<false, false>>, whole_warp<funnel_shift<false, true>>},
      {whole_warp<funnel_shift<true, false>>, whole_warp<funnel_shift<true, true>>}};
  decoder.require(type == types::b32);
  decoder.emit(funnels[decoder.need_one_of({"r", "l"})][decoder.need_one_of({"wrap", "clamp"})],
               {result, a, b, decoder.input(type)});
}

}  // namespace sim
