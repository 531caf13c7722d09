#include "base/float_format.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sim {

double FloatFormat::decode(u64 bits) const {
  if (fraction_bits == float64.fraction_bits) return std::bit_cast<double>(bits);
  const u64 magnitude = bits & (sign_bit() - 1);
  double value = magnitude == infinity() ? INFINITY : NAN;
  if (magnitude < infinity()) {
    const int exponent = int(magnitude >> fraction_bits);
    const u64 significand = (magnitude & low_bits(fraction_bits)) | u64{exponent != 0} << fraction_bits;
    const int scale = std::max(exponent, 1) - bias() - fraction_bits;
    value = double(significand) * std::bit_cast<double>(u64(scale + float64.bias()) << float64.fraction_bits);
  }
  return bits & sign_bit() ? -value : value;
}

u64 FloatFormat::encode(double value, Rounding rounding) const {
  const u64 bits = std::bit_cast<u64>(value);
  if (fraction_bits == float64.fraction_bits) return bits;
  if (std::isnan(value)) return nan();
  if (std::isinf(value)) return infinity() | (value < 0 ? sign_bit() : 0);
  const int exponent = int((bits & float64.infinity()) >> 52);
  const u64 significand = (bits & low_bits(52)) | u64{exponent != 0} << 52;
  return encode(std::signbit(value), significand, std::max(exponent, 1) - float64.bias() - 52, rounding);
}

u64 FloatFormat::encode(bool negative, u64 magnitude, int exponent, Rounding rounding) const {
  const u64 sign = negative ? sign_bit() : 0;
  if (magnitude == 0) return sign;
  const int lowest = 1 - bias();
  const int leading = std::max(63 - std::countl_zero(magnitude) + exponent, lowest);
  const bool outward = rounding == (negative ? Rounding::down : Rounding::up);
  const int surplus = std::min(leading - fraction_bits - exponent, 65);  // bits that do not fit
  u64 kept = surplus <= 0 ? magnitude << -surplus : u64(u128{magnitude} >> surplus);
  if (surplus > 0) {
    const u128 lost = magnitude - (u128{kept} << surplus);
    const u128 half = u128{1} << (surplus - 1);
    kept += rounding == Rounding::nearest ? lost > half || (lost == half && kept % 2) : outward && lost;
  }
  // The leading bit of `kept` carries into the exponent field.
  const u64 bits = (u64(leading - lowest) << fraction_bits) + kept;
  if (bits < infinity()) return sign | bits;
  return sign | (rounding == Rounding::nearest || outward ? infinity() : infinity() - 1);
}

}  // namespace sim
