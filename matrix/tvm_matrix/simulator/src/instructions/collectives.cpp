// Instructions in which the lanes of a warp exchange values. Each has a mask of the lanes that take part.
#include <algorithm>

#include "instructions/instructions.h"
#include "machine/launch.h"

namespace sim {
namespace collectives {

// The lanes that take part together with `lane`.
LaneMask partners(Warp& warp, const Instruction& instruction, Slot mask, u32 lane) {
  const LaneMask named = warp.lanes<u32>(mask)[lane];
  if (named & warp.alive & ~warp.active) {
    warp.note(Kind::divergent_sync, "synchronises with lanes of its warp that are on another path",
              instruction.origin, lane);
  }
  return named & warp.active;
}

enum Direction : u8 { up, down, butterfly, indexed };

// The lane that `lane` reads from, unless that is outside its segment.
std::optional<u32> shuffle_source(Direction direction, u32 lane, u32 operand, u32 control) {
  const int self = int(lane), step = int(operand % warp_size), segment = int(control >> 8) & 31;
  const int start = self & segment, limit = start | (int(control % warp_size) & ~segment);
  const int sources[] = {self - step, self + step, self ^ step, start | (step & ~segment)};
  const int source = sources[direction];
  return (direction == up ? source >= limit : source <= limit) ? std::optional<u32>(source) : std::nullopt;
}

void shuffle(Warp& warp, const Instruction& instruction) {
  const auto& [result, in_range, value, operand, control, mask] = instruction.operands;
  Lanes<u32> results{}, found{};
  for_each_lane(warp.active, [&](u32 lane) {
    const auto source = shuffle_source(Direction(instruction.modifiers.variant), lane,
                                       warp.lanes<u32>(operand)[lane], warp.lanes<u32>(control)[lane]);
    partners(warp, instruction, mask, lane);
    const u32 from = source.value_or(lane);
    if (has_lane(warp.active, from)) {
      results[lane] = warp.lanes<u32>(value)[from];
    } else {
      results[lane] = u32(warp.launch->settings.poison_word());
      warp.note(Kind::absent_lane, "shuffles from a lane that takes no part, and gets an undefined value",
                instruction.origin, lane);
    }
    found[lane] = source ? ~0U : 0;
  });
  warp.write(result, results);
  warp.write(in_range, found);
}

// Sets each lane of operand 0 to answer(lane, its partners). Operand 2 is the mask.
template <class Answer> void answer_each(Warp& warp, const Instruction& instruction, Answer answer) {
  Lanes<u32> results{};
  for_each_lane(warp.active, [&](u32 lane) {
    results[lane] = answer(lane, partners(warp, instruction, instruction.operands[2], lane));
  });
  warp.write(instruction.operands[0], results);
}

enum Poll : u8 { all, any, uniform, ballot };

void vote(Warp& warp, const Instruction& instruction) {
  const LaneMask votes = warp.where(instruction.operands[1]);
  answer_each(warp, instruction, [&](u32 /*lane*/, LaneMask voters) {
    const LaneMask yes = votes & voters;
    const bool verdicts[] = {yes == voters, yes != 0, yes == voters || yes == 0};
    const u8 poll = instruction.modifiers.variant;
    return poll == ballot ? yes : verdicts[poll] ? ~0U : 0;
  });
}

void match_any(Warp& warp, const Instruction& instruction) {
  const Slot value = instruction.operands[1];
  answer_each(warp, instruction, [&](u32 lane, LaneMask others) {
    return others & lanes_where([&](u32 other) { return warp.get(value, other) == warp.get(value, lane); });
  });
}

// In the order of decode_warp_reduction's choices.
void reduce(Warp& warp, const Instruction& instruction) {
  const auto value = [&](u32 lane) {
    return s64(instruction.modifiers.type.extend(warp.get(instruction.operands[1], lane)));
  };
  answer_each(warp, instruction, [&](u32 lane, LaneMask others) {
    s64 total = value(lane);
    for_each_lane(others & ~(1U << lane), [&](u32 other) {
      const s64 b = value(other);
      const s64 outcomes[] = {total + b, std::min(total, b), std::max(total, b),
                              total & b, total | b,          total ^ b};
      total = outcomes[instruction.modifiers.variant];
    });
    return u32(total);
  });
}

void active_mask(Warp& warp, const Instruction& instruction) {
  Lanes<u32> masks{};
  masks.fill(warp.active);
  warp.write(instruction.operands[0], masks);
}

// The forms without .sync, from before Volta, mean the lanes that happen to be active.
Slot take_mask(Decoder& decoder) {
  if (decoder.take("sync")) return decoder.input(types::b32);
  const Slot mask = decoder.temporary(types::b32);
  decoder.emit(active_mask, {mask});
  return mask;
}

}  // namespace collectives

void decode_shuffle(Decoder& decoder) {
  const Type word = types::b32;
  decoder.modifiers.variant = decoder.need_one_of({"up", "down", "bfly", "idx"});
  const Operand& results = decoder.take_operand();
  const bool has_flag = results.form == Operand::pair;
  decoder.emit(
      collectives::shuffle,
      {decoder.output(has_flag ? results.items[0] : results, word),
       has_flag ? decoder.output(results.items[1], types::pred) : decoder.temporary(word),
       decoder.input(word), decoder.input(word), decoder.input(word), collectives::take_mask(decoder)});
}

void decode_vote(Decoder& decoder) {
  decoder.modifiers.variant = decoder.need_one_of({"all", "any", "uni", "ballot"});
  decoder.emit(collectives::vote,
               {decoder.output(types::b32), decoder.input(types::pred), collectives::take_mask(decoder)});
}

void decode_active_mask(Decoder& decoder) {
  decoder.emit(collectives::active_mask, {decoder.output(types::b32)});
}

void decode_match(Decoder& decoder) {
  decoder.require(decoder.take("any"));
  decoder.emit(collectives::match_any, {decoder.output(types::b32), decoder.input(decoder.modifiers.type),
                                        collectives::take_mask(decoder)});
}

void decode_warp_reduction(Decoder& decoder) {
  const Type type = decoder.modifiers.type;
  decoder.require(type.is_integer() && type.bits == 32);
  decoder.modifiers.variant = decoder.need_one_of({"add", "min", "max", "and", "or", "xor"});
  decoder.emit(collectives::reduce,
               {decoder.output(type), decoder.input(type), collectives::take_mask(decoder)});
}

}  // namespace sim
