// ld and st. In both, the operands are the address and then a vector's elements.
#include <cstring>

#include "instructions/instructions.h"
#include "instructions/lanewise.h"
#include "machine/access.h"

namespace sim {
namespace load_store {

constexpr u8 read_only = 1;  // the variant of ld.global.nc

// T is the type in memory, and Word the register's.
template <class T, class Word, u32 count> void load(Warp& warp, const Instruction& instruction) {
  for_each_reach(warp, instruction, instruction.operands[0], Reach::reading, [&](const Reach& reach) {
    reach.record_read(instruction.modifiers.variant == read_only);
    Lanes<std::array<T, count>> vectors;
#pragma clang loop vectorize(disable)  // gathering instructions are slower than plain loads
    for (u32 lane = 0; lane < warp_size; ++lane)
      std::memcpy(&vectors[lane], reach.bytes(lane), sizeof vectors[0]);
    std::array<Lanes<Word>, count> elements;
    for (u32 lane = 0; lane < warp_size; ++lane) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): ld.s8 extends the sign
      for (u32 n = 0; n < count; ++n) elements[n][lane] = Word(vectors[lane][n]);
    }
    for (u32 n = 0; n < count; ++n) warp.write(instruction.operands[1 + n], elements[n], reach.lanes());
  });
}

template <class T, class Word> void store(Warp& warp, const Instruction& instruction) {
  for_each_reach(warp, instruction, instruction.operands[0], Reach::writing, [&](const Reach& reach) {
    LaneMask changing = 0;
    for (u32 n = 0; n < instruction.modifiers.count; ++n) {
      const Lanes<Word>& words = warp.lanes<Word>(instruction.operands[1 + n]);
      for_each_lane(reach.lanes(), [&](u32 lane) {
        const T value = T(words[lane]);
        u8* const place = reach.bytes(lane) + n * sizeof(T);
        changing |= LaneMask{std::memcmp(place, &value, sizeof(T)) != 0} << lane;
        std::memcpy(place, &value, sizeof(T));
      });
    }
    reach.record_write(changing);
  });
}

template <class T, class Word> Handler vector_load_handler(u32 count) {
  return count == 1 ? load<T, Word, 1> : count == 2 ? load<T, Word, 2> : load<T, Word, 4>;
}

template <class Signed> Handler extending_load_handler(const Modifiers& modifiers, bool wide) {
  using Unsigned = std::make_unsigned_t<Signed>;
  const bool extends_sign = modifiers.type.is_signed();
  if (wide)
    return extends_sign ? vector_load_handler<Signed, u64>(modifiers.count)
                        : vector_load_handler<Unsigned, u64>(modifiers.count);
  return extends_sign ? vector_load_handler<Signed, u32>(modifiers.count)
                      : vector_load_handler<Unsigned, u32>(modifiers.count);
}

Handler load_handler(const Modifiers& modifiers, bool wide) {
  switch (modifiers.type.bytes()) {
    case 1: return extending_load_handler<s8>(modifiers, wide);
    case 2: return extending_load_handler<s16>(modifiers, wide);
    case 4: return extending_load_handler<s32>(modifiers, wide);
    default: return vector_load_handler<u64, u64>(modifiers.count);
  }
}

template <class Word> Handler store_handler(Type type) {
  if (type.bytes() == 1) return store<u8, Word>;
  if (type.bytes() == 2) return store<u16, Word>;
  return type.bytes() == 4 ? store<u32, Word> : store<u64, u64>;
}

// We have no caches, and each access is done before the next starts.
void ignore_hints(Decoder& decoder) {
  decoder.ignore({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "L2::64B", "L2::128B", "L2::256B"});
  decoder.ignore({"L1::evict_normal", "L1::evict_first", "L1::evict_last", "L1::no_allocate"});
  decoder.ignore({"weak", "volatile", "relaxed", "acquire", "release", "cta", "gpu", "sys"});
}

void take_modifiers(Decoder& decoder) {
  ignore_hints(decoder);
  decoder.modifiers.space = decoder.take_space();
  if (const auto vector = decoder.take_one_of({"v2", "v4"})) decoder.modifiers.count = 2 << *vector;
}

using Elements = std::array<Slot, 4>;

Elements take_elements(Decoder& decoder, Slot (Decoder::*slot_of)(const Operand&, Type)) {
  const Operand& operand = decoder.take_operand();
  const bool is_vector = operand.form == Operand::vector;
  decoder.require(decoder.modifiers.count == (is_vector ? operand.items.size() : 1));
  Elements elements{};
  for (u32 n = 0; n < decoder.modifiers.count; ++n) {
    elements[n] = (decoder.*slot_of)(is_vector ? operand.items[n] : operand, decoder.modifiers.type);
    decoder.require(elements[n].wide == elements[0].wide);
  }
  return elements;
}

void emit_access(Decoder& decoder, Handler handler, Slot address, const Elements& elements) {
  decoder.emit(handler, {address, elements[0], elements[1], elements[2], elements[3]});
}

}  // namespace load_store

void emit_load(Decoder& decoder, Slot value, Slot address) {
  decoder.emit(load_store::load_handler(decoder.modifiers, value.wide), {address, value});
}

void decode_load(Decoder& decoder) {
  using namespace load_store;
  take_modifiers(decoder);
  if (decoder.take("nc")) decoder.modifiers.variant = read_only;
  const Elements elements = take_elements(decoder, &Decoder::roomy_output);
  emit_access(decoder, load_handler(decoder.modifiers, elements[0].wide), decoder.address(), elements);
}

void decode_store(Decoder& decoder) {
  using namespace load_store;
  const Type type = decoder.modifiers.type;
  take_modifiers(decoder);
  const Slot address = decoder.address();
  const Elements elements = take_elements(decoder, &Decoder::roomy_input);
  emit_access(decoder, elements[0].wide ? store_handler<u64>(type) : store_handler<u32>(type), address,
              elements);
}

}  // namespace sim
