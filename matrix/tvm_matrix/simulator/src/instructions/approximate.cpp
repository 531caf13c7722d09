// Instructions that PTX defines only to within an error. We compute them exactly, or push them by about that
// error.
#include <algorithm>
#include <cmath>

#include "instructions/pairs.h"
#include "machine/launch.h"

namespace sim {
namespace approximate {

// The error of an instruction is at most the greatest of these.
struct Bound {
  double last_places = 0, relative = 0, absolute = 0;
};

struct Function {
  std::string_view opcode;
  double (*exact)(double a, double b);
  Bound bound;  // of the f32 form, as the PTX ISA gives it
};

constexpr double pi = 3.141592653589793;
// PTX promises nothing of the sine or cosine of a larger angle.
constexpr double largest_angle = 100 * pi;

// It multiplies by a reciprocal, which is zero for the largest divisors.
double fast_quotient(double a, double b) {
  return std::fabs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
}

constexpr Function functions[] = {
    {"div.full", [](double a, double b) { return a / b; }, {.last_places = 2}},
    {"div", fast_quotient, {.last_places = 2}},
    {"rcp", [](double a, double) { return 1 / a; }, {.last_places = 1}},
    {"sqrt", [](double a, double) { return std::sqrt(a); }, {.relative = 0x1p-23}},
    {"rsqrt", [](double a, double) { return 1 / std::sqrt(a); }, {.relative = 0x1.125fbfp-23}},  // 2^-22.9
    {"ex2", [](double a, double) { return std::exp2(a); }, {.last_places = 2}},
    {"lg2", [](double a, double) { return std::log2(a); }, {.relative = 0x1p-22, .absolute = 0x1p-22}},
    {"sin", [](double a, double) { return std::sin(a); }, {}},
    {"cos", [](double a, double) { return std::cos(a); }, {}},
    {"tanh", [](double a, double) { return std::tanh(a); }, {.relative = 0x1p-11}},
};

bool takes_angle(const Function& function) { return function.opcode == "sin" || function.opcode == "cos"; }

Bound bound_of(const Function& function, double operand, const Modifiers& modifiers) {
  if (takes_angle(function)) return {.absolute = std::exp2(std::fabs(operand) <= 2 * pi ? -20.5 : -14.7)};
  if (modifiers.type == types::f32) return function.bound;
  // The .ftz.f64 forms have the 20 fraction bits of their upper word.
  if (modifiers.type.is_wide()) return modifiers.ftz ? Bound{.relative = 0x1p-20} : Bound{.last_places = 1};
  const bool is_bfloat = modifiers.type.format().fraction_bits == 7;
  if (function.opcode == "tanh") return {.absolute = std::exp2(is_bfloat ? -8 : -10.987)};
  return {.relative = std::exp2(is_bfloat ? -7 : -9.9)};
}

double error_of(const Bound& bound, double result, const FloatFormat& format) {
  const double last_place = result == 0 ? 0 : std::ldexp(1.0, std::ilogb(result) - format.fraction_bits);
  return std::max({bound.last_places * last_place, bound.relative * std::fabs(result), bound.absolute});
}

void run(Warp& warp, const Instruction& instruction) {
  const Modifiers& modifiers = instruction.modifiers;
  const Function& function = functions[modifiers.variant];
  const FloatFormat format = modifiers.type.format();
  const int direction = warp.launch->settings.approximate;
  const bool periodic = takes_angle(function);
  // The .ftz.f64 forms read and write only the upper word.
  const u64 kept = modifiers.ftz && modifiers.type.is_wide() ? ~low_bits(32) : ~u64{0};
  const auto flush = [&](u64 bits) { return (modifiers.ftz ? format.flush(bits) : bits) & kept; };
  warp.note(Kind::approximate, "runs an instruction whose last bits a card may compute differently",
            instruction.origin, first_lane(warp.active));
  for_each_lane(warp.active, [&](u32 lane) {
    const double a = format.decode(flush(warp.get(instruction.operands[1], lane)));
    const double b = format.decode(flush(warp.get(instruction.operands[2], lane)));
    if (periodic && std::isfinite(a) && std::fabs(a) > largest_angle) {
      warp.note(Kind::large_angle,
                "takes the sine or cosine of an angle beyond 100 pi, where PTX sets no bound on the error, "
                "so a card may differ",
                instruction.origin, lane);
    }
    double result = function.exact(a, b);
    // The results for zero and infinity are defined exactly.
    if (direction && std::isnormal(a) && std::isfinite(result))
      result += direction * error_of(bound_of(function, a, modifiers), result, format);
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
