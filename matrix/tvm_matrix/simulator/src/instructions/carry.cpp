// Sums of numbers wider than a register: add.cc, addc, sub.cc, subc, and the last step of mad.cc and madc.
#include "instructions/instructions.h"
#include "instructions/lanewise.h"

namespace sim {
namespace carry {

// Operands: the sum, the carry out, two terms, the carry in. As in the hardware, a - b is a + ~b + 1.
void add(Warp& warp, const Instruction& instruction) {
  const auto& [sum, carry_out, first, second, carry_in, unused] = instruction.operands;
  const u32 bits = instruction.modifiers.type.bits;
  const u64 inversion = instruction.modifiers.variant ? low_bits(bits) : 0;
  for_each_lane(warp.active, [&](u32 lane) {
    const u128 total =
        u128{warp.get(first, lane)} + (warp.get(second, lane) ^ inversion) + (warp.get(carry_in, lane) & 1);
    warp.set(sum, lane, u64(total));
    warp.set(carry_out, lane, u64(total >> bits));
  });
}

}  // namespace carry

void emit_with_carry(Decoder& decoder, Slot result, Slot a, Slot b) {
  const bool subtracts = decoder.opcode().starts_with("sub");
  decoder.require(decoder.modifiers.type.bits >= 32);
  decoder.modifiers.variant = subtracts;
  const Slot carry_in =
      decoder.opcode().ends_with('c') ? decoder.builder().carry() : decoder.constant(subtracts);
  const Slot carry_out = decoder.take("cc") ? decoder.builder().carry() : decoder.temporary(types::b32);
  decoder.emit(carry::add, {result, carry_out, a, b, carry_in});
}

}  // namespace sim
