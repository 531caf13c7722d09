// Floating-point arithmetic whose result IEEE 754 defines.
#include <cfenv>

#include "instructions/float_types.h"
#include "instructions/pairs.h"

namespace sim {
namespace floating {

template <class T> T add(T a, T b) { return a + b; }
template <class T> T subtract(T a, T b) { return a - b; }
template <class T> T multiply(T a, T b) { return a * b; }
template <class T> T divide(T a, T b) { return a / b; }
template <class T> T reciprocal(T a) { return 1 / a; }
template <class T> T square_root(T a) { return std::sqrt(+a); }
template <class T> T negate(T a) { return -a; }
template <class T> T absolute(T a) { return std::fabs(+a); }
template <class T> T saturate(T a) { return a > 0 ? (a < 1 ? +a : 1) : 0; }
template <class T> T rectify(T a) { return a <= 0 ? 0 : +a; }

inline double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b, b_part = sum - a;
  return rounded_to_odd(sum, (a - (sum - b_part)) + (b - b_part));
}

template <class T> T fused_multiply_add(T a, T b, T c) {
  if constexpr (std::is_same_v<T, Half> || std::is_same_v<T, Brain>) {
    return sum_rounded_to_odd(a * b, c);
  } else {
    return std::fma(+a, +b, +c);
  }
}

// A NaN loses to a number, and -0 is less than +0.
template <class T, bool greatest> T extreme(T first, T second) {
  const Real<T> a = first, b = second;
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return std::isnan(b) || (!std::isnan(a) && a_is_less != greatest) ? a : b;
}

template <class T> T nan_if_either(T result, T a, T b) {
  return std::isunordered(+a, +b) ? Real<T>(NAN) : +result;
}

template <class Word> Word copy_sign(Word sign, Word magnitude) {
  constexpr Word rest = ~Word{0} >> 1;
  return (sign & ~rest) | (magnitude & rest);
}

void set_rounding(Warp& /*warp*/, const Instruction& instruction) {
  constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(modes[u8(instruction.modifiers.rounding)]);
}

struct Operation {
  Handler handler;
  int inputs;
};

Operation operation_for(std::string_view opcode, const Modifiers& m) {
  if (opcode == "add") return {for_float(m, []<class T> { return whole_warp<add<T>>; }), 2};
  if (opcode == "sub") return {for_float(m, []<class T> { return whole_warp<subtract<T>>; }), 2};
  if (opcode == "mul") return {for_float(m, []<class T> { return whole_warp<multiply<T>>; }), 2};
  if (opcode == "div") return {for_float(m, []<class T> { return whole_warp<divide<T>>; }), 2};
  if (opcode == "min") return {for_float(m, []<class T> { return whole_warp<extreme<T, false>>; }), 2};
  if (opcode == "max") return {for_float(m, []<class T> { return whole_warp<extreme<T, true>>; }), 2};
  if (opcode == "rcp") return {for_float(m, []<class T> { return whole_warp<reciprocal<T>>; }), 1};
  if (opcode == "sqrt") return {for_float(m, []<class T> { return whole_warp<square_root<T>>; }), 1};
  if (opcode == "neg") return {for_float(m, []<class T> { return whole_warp<negate<T>>; }), 1};
  if (opcode == "abs") return {for_float(m, []<class T> { return whole_warp<absolute<T>>; }), 1};
  if (opcode == "fma" || opcode == "mad")
    return {for_float(m, []<class T> { return whole_warp<fused_multiply_add<T>>; }), 3};
  if (opcode == "copysign" && m.type.bits >= 32)
    return {m.type.is_wide() ? whole_warp<copy_sign<u64>> : whole_warp<copy_sign<u32>>, 2};
  return {nullptr, 0};
}

void emit_rounded(Decoder& decoder, Handler handler, Slot result, const Sources& in, Rounding rounding) {
  const auto switch_to = [&](Rounding mode) {
    decoder.modifiers.rounding = mode;
    if (rounding != Rounding::nearest) decoder.emit(set_rounding, {});
  };
  switch_to(rounding);
  decoder.emit(handler, {result, in[0], in[1], in[2]});
  switch_to(Rounding::nearest);
}

// A second step that .sat, .relu or .NaN adds. It sees the first step's result and inputs.
Handler take_finishing_step(Decoder& decoder) {
  const Modifiers& m = decoder.modifiers;
  if (decoder.take("sat")) return for_float(m, []<class T> { return whole_warp<saturate<T>>; });
  if (decoder.take("relu")) return for_float(m, []<class T> { return whole_warp<rectify<T>>; });
  const bool is_extreme = decoder.opcode() == "min" || decoder.opcode() == "max";
  if (is_extreme && decoder.take("NaN"))
    return for_float(m, []<class T> { return whole_warp<nan_if_either<T>>; });
  return nullptr;
}

}  // namespace floating

void decode_float_arithmetic(Decoder& decoder) {
  using namespace floating;
  const Type type = decoder.modifiers.type;
  decoder.modifiers.ftz = decoder.take("ftz");
  const Rounding rounding = decoder.take_rounding().value_or(Rounding::nearest);
  decoder.require(type.bits >= 32 || rounding == Rounding::nearest);
  const Operation operation = operation_for(decoder.opcode(), decoder.modifiers);
  const Handler finish = take_finishing_step(decoder);
  const Slot output = decoder.output(type);
  for_each_half(decoder, type, output, take_sources(decoder, type, operation.inputs),
                [&](Slot result, const Sources& in) {
                  const Slot raw = finish ? decoder.temporary(type) : result;
                  emit_rounded(decoder, operation.handler, raw, in, rounding);
                  if (finish) decoder.emit(finish, {result, raw, in[0], in[1]});
                });
}

}  // namespace sim
