// Integer arithmetic.
#include <algorithm>

#include "instructions/instructions.h"
#include "instructions/lanewise.h"
#include "machine/launch.h"

namespace sim {
namespace integer {

// The low bits of these do not depend on the sign or on the higher bits, so u32 and u64 serve all types.
template <class Word> Word add(Word a, Word b) { return a + b; }
template <class Word> Word subtract(Word a, Word b) { return a - b; }
template <class Word> Word multiply(Word a, Word b) { return a * b; }
template <class Word> Word multiply_add(Word a, Word b, Word c) { return a * b + c; }
template <class Word> Word negate(Word a) { return Word{0} - a; }

template <class T> T minimum(T a, T b) { return std::min(a, b); }
template <class T> T maximum(T a, T b) { return std::max(a, b); }
template <class T> T absolute(T a) { return a < T{0} ? T(negate(WordOf<T>(a))) : a; }

template <class T> auto full_product(T a, T b) {
  using Signed = std::conditional_t<sizeof(T) == 8, s128, std::conditional_t<sizeof(T) == 4, s64, s32>>;
  using Unsigned = std::conditional_t<sizeof(T) == 8, u128, std::conditional_t<sizeof(T) == 4, u64, u32>>;
  using Double = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;
  return Double(Double(a) * Double(b));
}

template <class T> T high_product(T a, T b) { return T(full_product(a, b) >> (8 * sizeof(T))); }

u64 product24(const Modifiers& modifiers, Inputs in) {
  const Type factor{modifiers.type.family, 24};
  return factor.extend(in.a) * factor.extend(in.b) >> (modifiers.variant ? 16 : 0);
}

u64 saturated_sum(const Modifiers& modifiers, Inputs in) {
  const s64 a = s32(in.a), b = s32(in.b);
  return std::clamp<s64>(modifiers.variant ? a - b : a + b, INT32_MIN, INT32_MAX);
}

u64 difference_sum(const Modifiers& modifiers, Inputs in) {
  const u64 a = modifiers.type.extend(in.a), b = modifiers.type.extend(in.b);
  return in.c + ((modifiers.type.is_signed() ? s64(a) < s64(b) : a < b) ? b - a : a - b);
}

template <class T, bool remainder> void divide(Warp& warp, const Instruction& instruction) {
  using Word = WordOf<T>;
  Lanes<Word>& results = warp.lanes<Word>(instruction.operands[0]);
  const Lanes<Word>&dividends = warp.lanes<Word>(instruction.operands[1]),
        &divisors = warp.lanes<Word>(instruction.operands[2]);
  for_each_lane(warp.active, [&](u32 lane) {
    const T a = T(dividends[lane]), b = T(divisors[lane]);
    if (b == 0) {
      warp.note(Kind::division_by_zero, "divides an integer by zero, which has no defined result",
                instruction.origin, lane);
      results[lane] = Word(warp.launch->settings.poison_word());
    } else if (std::is_signed_v<T> && b == T(-1)) {  // the host would trap on the lowest number
      results[lane] = remainder ? 0 : negate(Word(a));
    } else {
      results[lane] = Word(remainder ? a % b : a / b);
    }
  });
}

Handler by_width(Type type, Handler narrow, Handler wide) { return type.is_wide() ? wide : narrow; }

Handler sum_handler(Type type) { return by_width(type, whole_warp<add<u32>>, whole_warp<add<u64>>); }

Handler binary_handler(std::string_view opcode, Type type) {
  if (opcode == "min") return for_integer(type, []<class T> { return whole_warp<minimum<T>>; });
  if (opcode == "max") return for_integer(type, []<class T> { return whole_warp<maximum<T>>; });
  if (opcode == "div") return for_integer(type, []<class T> { return divide<T, false>; });
  if (opcode == "rem") return for_integer(type, []<class T> { return divide<T, true>; });
  if (opcode == "add") return sum_handler(type);
  if (opcode == "sub") return by_width(type, whole_warp<subtract<u32>>, whole_warp<subtract<u64>>);
  return nullptr;
}

enum Part : u8 { low, high, wide };

Handler product_handler(Type type, Part part) {
  if (part == low) return by_width(type, whole_warp<multiply<u32>>, whole_warp<multiply<u64>>);
  if (part == high) return for_integer(type, []<class T> { return whole_warp<high_product<T>>; });
  if (type.bits == 16)
    return type.is_signed() ? whole_warp<full_product<s16>> : whole_warp<full_product<u16>>;
  if (type.bits == 32)
    return type.is_signed() ? whole_warp<full_product<s32>> : whole_warp<full_product<u32>>;
  return nullptr;
}

// mul, mad, madc, mul24 and mad24
void decode_product(Decoder& decoder) {
  const std::string_view opcode = decoder.opcode();
  const Type type = decoder.modifiers.type;
  const Part part = Part(decoder.need_one_of({"lo", "hi", "wide"}));
  decoder.require(part != wide || (!type.is_wide() && !opcode.ends_with("24")));
  decoder.modifiers.variant = part;
  const Handler handler = opcode.ends_with("24") ? lane_by_lane<product24> : product_handler(type, part);
  const Type result_type = part == wide ? type.doubled() : type;
  const Slot result = decoder.output(result_type), a = decoder.input(type), b = decoder.input(type);
  if (opcode.starts_with("mul")) return decoder.emit(handler, {result, a, b});

  const Slot addend = decoder.input(result_type);
  const bool carries = opcode == "madc" || decoder.has("cc");
  if (opcode == "mad" && part == low && !carries) {
    return decoder.emit(by_width(type, whole_warp<multiply_add<u32>>, whole_warp<multiply_add<u64>>),
                        {result, a, b, addend});
  }
  const Slot product = decoder.temporary(result_type);
  decoder.emit(handler, {product, a, b});
  if (carries) return emit_with_carry(decoder, result, product, addend);
  decoder.emit(sum_handler(result_type), {result, product, addend});
}

}  // namespace integer

void decode_integer_arithmetic(Decoder& decoder) {
  using namespace integer;
  const std::string_view opcode = decoder.opcode();
  const Type type = decoder.modifiers.type;
  decoder.require(type.is_integer() && type.bits > 8);
  if (opcode.starts_with("mul") || opcode.starts_with("mad")) return decode_product(decoder);

  const Slot result = decoder.output(type), a = decoder.input(type);
  if (opcode == "neg")
    return decoder.emit(by_width(type, whole_warp<negate<u32>>, whole_warp<negate<u64>>), {result, a});
  if (opcode == "abs")
    return decoder.emit(for_integer(type, []<class T> { return whole_warp<absolute<T>>; }), {result, a});
  const Slot b = decoder.input(type);
  if (opcode == "sad") return decoder.emit(lane_by_lane<difference_sum>, {result, a, b, decoder.input(type)});
  const bool is_sum = opcode == "add" || opcode == "sub";
  if (opcode == "addc" || opcode == "subc" || (is_sum && decoder.has("cc")))
    return emit_with_carry(decoder, result, a, b);
  if (is_sum && type == types::s32 && decoder.take("sat")) {
    decoder.modifiers.variant = opcode == "sub";
    return decoder.emit(lane_by_lane<saturated_sum>, {result, a, b});
  }
  decoder.emit(binary_handler(opcode, type), {result, a, b});
}

}  // namespace sim
