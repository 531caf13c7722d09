// Barriers and fences. The waiting itself is in machine/.
#include "instructions/instructions.h"
#include "machine/launch.h"

namespace sim {
namespace barriers {

// The lanes are in step already. What they did before no longer races with what they do next.
void synchronise_warp(Warp& warp, const Instruction& /*instruction*/) { warp.launch->memory.timeline.tick(); }

void cast_votes(Warp& warp, const Instruction& instruction) {
  warp.launch->arriving.threads += std::popcount(warp.active);
  warp.launch->arriving.votes += std::popcount(warp.where(instruction.operands[0]));
}

// In the order of decode_barrier's choices.
void read_votes(Warp& warp, const Instruction& instruction) {
  const Launch::Tally tally = warp.launch->released;
  const u32 answers[] = {tally.votes, tally.votes == tally.threads ? ~0U : 0, tally.votes ? ~0U : 0};
  Lanes<u32> results{};
  results.fill(answers[instruction.modifiers.variant]);
  warp.write(instruction.operands[0], results);
}

}  // namespace barriers

// Only barriers of the whole block, so which of the sixteen it names makes no difference.
void decode_barrier(Decoder& decoder) {
  using namespace barriers;
  decoder.ignore({"cta", "aligned"});
  if (decoder.take("red")) {
    decoder.modifiers.variant = decoder.need_one_of({"popc", "and", "or"});
    decoder.take_type();
    const Slot result = decoder.output(types::b32);
    decoder.input(types::b32);
    decoder.emit(cast_votes, {decoder.input(types::pred)});
    decoder.builder().barrier(decoder.origin());
    return decoder.emit(read_votes, {result});
  }
  decoder.require(decoder.take("sync"));
  decoder.input(types::b32);
  if (decoder.take("warp")) return decoder.emit(synchronise_warp, {});
  decoder.builder().barrier(decoder.origin());
}

// Every write is seen at once, so fences and sleeps have nothing to do.
void decode_fence(Decoder& decoder) {
  decoder.ignore({"sc", "acq_rel", "cta", "gl", "gpu", "sys"});
  if (decoder.opcode() == "nanosleep") decoder.input(decoder.take_type());
}

}  // namespace sim
