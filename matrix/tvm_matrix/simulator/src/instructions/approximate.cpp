// Instructions that PTX defines only to within an error. We compute them exactly, or push them by about that
// error.
#include <algorithm>
#include <cmath>

#include "instructions/pairs.h"
#include "machine/launch.h"

namespace sim {
namespace approximate {

struct Function {
  std::string_view opcode;
  double (*exact)(double a, double b);
  // The error of the f32 form is the greater of these.
  double relative, absolute;
};

// It multiplies by a reciprocal, which is zero for the largest divisors.
double fast_quotient(double a, double b) {
  return std::fabs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
}

constexpr Function functions[] = {
    {"div.full", [](double a, double b) { return a / b; }, 0x1p-23, 0},
    {"div", fast_quotient, 0x1p-23, 0},
    {"rcp", [](double a, double) { return 1 / a; }, 0x1p-24, 0},
    {"sqrt", [](double a, double) { return std::sqrt(a); }, 0x1p-23, 0},
    {"rsqrt", [](double a, double) { return 1 / std::sqrt(a); }, 0x1p-23, 0},
    {"ex2", [](double a, double) { return std::exp2(a); }, 0x1p-23, 0},
    {"lg2", [](double a, double) { return std::log2(a); }, 0x1p-23, 0x1p-22},
    {"sin", [](double a, double) { return std::sin(a); }, 0, 0x1p-21},
    {"cos", [](double a, double) { return std::cos(a); }, 0, 0x1p-21},
    {"tanh", [](double a, double) { return std::tanh(a); }, 0x1p-11, 0},
};

double error_of(const Function& function, double result, const Modifiers& modifiers) {
  const double last_place = std::ldexp(1.0, -modifiers.type.format().fraction_bits);
  const bool has_own_bound = modifiers.type == types::f32 || modifiers.ftz;
  const double relative = std::max(has_own_bound ? function.relative : last_place, last_place / 2);
  return std::max(std::fabs(result) * relative, function.absolute);
}

void run(Warp& warp, const Instruction& instruction) {
  const Modifiers& modifiers = instruction.modifiers;
  const Function& function = functions[modifiers.variant];
  const FloatFormat format = modifiers.type.format();
  const int direction = warp.launch->settings.approximate;
  // The .ftz.f64 forms read and write only the upper word.
  const u64 kept = modifiers.ftz && modifiers.type.is_wide() ? ~low_bits(32) : ~u64{0};
  const auto flush = [&](u64 bits) { return (modifiers.ftz ? format.flush(bits) : bits) & kept; };
  warp.note(Kind::approximate, "runs an instruction whose last bits a card may compute differently",
            instruction.origin, first_lane(warp.active));
  for_each_lane(warp.active, [&](u32 lane) {
    const double a = format.decode(flush(warp.get(instruction.operands[1], lane)));
    const double b = format.decode(flush(warp.get(instruction.operands[2], lane)));
    double result = function.exact(a, b);
    // The results for zero and infinity are defined exactly.
    if (direction && std::isnormal(a) && std::isfinite(result))
      result += direction * error_of(function, result, modifiers);
    warp.set(instruction.operands[0], lane, flush(format.encode(result)));
  });
}

}  // namespace approximate

void decode_approximate(Decoder& decoder) {
  using approximate::functions;
  const Type type = decoder.modifiers.type;
  const bool divides = decoder.opcode() == "div";
  const std::string_view name = divides && decoder.take("full") ? "div.full" : decoder.opcode();
  decoder.require(name == "div.full" || decoder.take("approx"));
  const auto* function = std::find_if(std::begin(functions), std::end(functions),
                                      [&](const auto& f) { return f.opcode == name; });
  decoder.require(function != std::end(functions));
  decoder.modifiers.variant = u8(function - functions);
  decoder.modifiers.ftz = decoder.take("ftz");
  const Slot output = decoder.output(type);
  for_each_half(
      decoder, type, output, take_sources(decoder, type, divides ? 2 : 1),
      [&](Slot result, const Sources& in) { decoder.emit(approximate::run, {result, in[0], in[1]}); });
}

}  // namespace sim
