// atom and red. Lanes take their turns in order, or backwards when everything runs in reverse.
#include <cstring>

#include "instructions/instructions.h"
#include "machine/access.h"
#include "machine/launch.h"

namespace sim {
namespace atomics {

// In the order of decode_atomic's choices.
enum Operation : u8 {
  add,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  compare_and_swap,
  increment,
  decrement
};

u64 float_sum(Type type, u64 a, u64 b, bool ftz) {
  if (type.paired)
    return float_sum(type.single(), a, b, ftz) | float_sum(type.single(), a >> 16, b >> 16, ftz) << 16;
  const FloatFormat format = type.format();
  const auto flush = [&](u64 bits) { return ftz ? format.flush(bits) : bits; };
  return flush(format.encode(format.decode(flush(a)) + format.decode(flush(b))));
}

u64 combine(const Modifiers& modifiers, bool in_global, u64 old, u64 b, u64 c) {
  const Type type = modifiers.type;
  if (type.is_float()) return float_sum(type, old, b, in_global && type == types::f32);
  old = type.extend(old);
  b = type.extend(b);
  const bool old_is_less = type.is_signed() ? s64(old) < s64(b) : old < b;
  switch (Operation(modifiers.variant)) {
    case add: return old + b;
    case minimum: return old_is_less ? old : b;
    case maximum: return old_is_less ? b : old;
    case bit_and: return old & b;
    case bit_or: return old | b;
    case bit_xor: return old ^ b;
    case exchange: return b;
    case compare_and_swap: return old == b ? c : old;
    case increment: return old >= b ? 0 : old + 1;
    case decrement: break;
  }
  return old == 0 || old > b ? b : old - 1;
}

// Operands: the address, the old value, and the one or two that are combined with it.
void run(Warp& warp, const Instruction& instruction) {
  const auto& operands = instruction.operands;
  const u32 bytes = instruction.modifiers.type.bytes();
  for_each_reach(warp, instruction, operands[0], Reach::updating, [&](const Reach& reach) {
    reach.record_update();
    for (u32 n = 0; n < warp_size; ++n) {
      const u32 lane = warp.launch->settings.reverse ? warp_size - 1 - n : n;
      if (!has_lane(reach.lanes(), lane)) continue;
      u64 old = 0;
      std::memcpy(&old, reach.bytes(lane), bytes);
      const u64 updated = combine(instruction.modifiers, reach.space() == Space::global, old,
                                  warp.get(operands[2], lane), warp.get(operands[3], lane));
      std::memcpy(reach.bytes(lane), &updated, bytes);
      warp.set(operands[1], lane, old);
    }
  });
}

}  // namespace atomics

void decode_atomic(Decoder& decoder) {
  using namespace atomics;
  const Type type = decoder.modifiers.type;
  decoder.ignore({"relaxed", "acquire", "release", "acq_rel", "cta", "gpu", "sys", "noftz"});
  decoder.modifiers.space = decoder.take_space();
  const u8 operation = decoder.modifiers.variant =
      decoder.need_one_of({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
  decoder.require(type.is_integer() || operation == add);
  const Slot old = decoder.opcode() == "atom" ? decoder.output(type) : decoder.temporary(type);
  const Slot address = decoder.address(), b = decoder.input(type);
  decoder.emit(run, {address, old, b, operation == compare_and_swap ? decoder.input(type) : b});
}

}  // namespace sim
