// mov, with its forms that join and split registers, and cvta.
#include "instructions/instructions.h"
#include "instructions/lanewise.h"

namespace sim {
namespace moves {

template <class Word> Word copy(Word value) { return value; }
template <class Whole> Whole pack(u32 low, u32 high, u32 half_bits) {
  return (low & (~0U >> (32 - half_bits))) | Whole{high} << half_bits;
}
template <class Whole> u32 unpack(Whole whole, u32 shift) { return u32(whole >> shift); }

Type part_type(const Decoder& decoder, const Operand& vector) {
  const size_t count = vector.items.size(), bits = size_t{8} * decoder.modifiers.type.bytes();
  decoder.require((count == 2 || count == 4) && bits / count >= 8);
  return {Type::untyped, u8(bits / count)};
}

void decode_split(Decoder& decoder, const Operand& parts) {
  const Type type = part_type(decoder, parts);
  const Slot whole = decoder.input(decoder.modifiers.type);
  for (u32 n = 0; n < parts.items.size(); ++n)
    emit_unpack(decoder, decoder.output(parts.items[n], type), whole, n * type.bits);
}

void decode_join(Decoder& decoder, Slot whole, const Operand& parts) {
  const Type type = part_type(decoder, parts);
  const auto part = [&](int n) { return decoder.input(parts.items[n], type); };
  if (parts.items.size() == 2) return emit_pack(decoder, whole, part(0), part(1), type.bits);
  const Slot low = decoder.temporary(type), high = decoder.temporary(type);
  emit_pack(decoder, low, part(0), part(1), type.bits);
  emit_pack(decoder, high, part(2), part(3), type.bits);
  emit_pack(decoder, whole, low, high, 2 * type.bits);
}

}  // namespace moves

Handler move_handler(bool wide) { return wide ? whole_warp<moves::copy<u64>> : whole_warp<moves::copy<u32>>; }

void emit_pack(Decoder& decoder, Slot whole, Slot low, Slot high, u32 half_bits) {
  decoder.emit(whole.wide ? whole_warp<moves::pack<u64>> : whole_warp<moves::pack<u32>>,
               {whole, low, high, decoder.constant(half_bits)});
}

void emit_unpack(Decoder& decoder, Slot part, Slot whole, u32 shift) {
  decoder.emit(whole.wide ? whole_warp<moves::unpack<u64>> : whole_warp<moves::unpack<u32>>,
               {part, whole, decoder.constant(shift)});
}

void decode_move(Decoder& decoder) {
  const Type type = decoder.modifiers.type;
  if (decoder.peek().form == Operand::vector) return moves::decode_split(decoder, decoder.take_operand());
  const Slot result = decoder.output(type);
  if (decoder.peek().form == Operand::vector)
    return moves::decode_join(decoder, result, decoder.take_operand());
  decoder.emit_move(result, decoder.input(type));
}

// Our addresses are the same in every space.
void decode_address_conversion(Decoder& decoder) {
  decoder.ignore({"to"});
  decoder.take_space();
  const Slot result = decoder.output(decoder.modifiers.type);
  decoder.emit_move(result, decoder.input(decoder.modifiers.type));
}

}  // namespace sim
