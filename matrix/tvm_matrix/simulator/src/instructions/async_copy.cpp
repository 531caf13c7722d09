// cp.async. The copy is done at once, so there is nothing to wait for.
#include <algorithm>
#include <cstring>

#include "instructions/instructions.h"
#include "machine/access.h"

namespace sim {
namespace async_copy {

constexpr u32 most_bytes = 16;

// Operands: the two addresses, their displacements, and how many bytes to read. The rest is zeros.
void copy(Warp& warp, const Instruction& instruction) {
  const auto& [to, from, to_displacement, from_displacement, source_bytes, unused] = instruction.operands;
  Instruction reading = instruction, writing = instruction;
  reading.displacement = warp.get(from_displacement, 0);
  reading.modifiers.space = Space::global;
  writing.displacement = warp.get(to_displacement, 0);
  const u32 size = instruction.modifiers.count;
  for_each_lane(warp.active, [&](u32 lane) {
    std::array<u8, most_bytes> data{};
    const u32 wanted = std::min<u32>(warp.get(source_bytes, lane), size);
    // A partial source may end before the whole size would, so it is read a byte at a time.
    Instruction step = reading;
    step.modifiers.count = wanted == size ? size : 1;
    for (u32 done = 0; done < wanted; done += step.modifiers.count, ++step.displacement) {
      const Reach source(warp, step, from, Reach::reading, LaneMask{1} << lane);
      source.record_read(false);
      std::memcpy(&data[done], source.bytes(lane), step.modifiers.count);
    }
    const Reach target(warp, writing, to, Reach::writing, LaneMask{1} << lane);
    target.record_write(std::memcmp(target.bytes(lane), data.data(), size) ? target.lanes() : 0);
    std::memcpy(target.bytes(lane), data.data(), size);
  });
}

}  // namespace async_copy

void decode_async_copy(Decoder& decoder) {
  decoder.require(decoder.take("async"));
  if (decoder.take("wait_group")) return void(decoder.take_operand());
  if (decoder.take("commit_group") || decoder.take("wait_all")) return;
  decoder.ignore({"ca", "cg", "L2::64B", "L2::128B", "L2::256B"});
  decoder.require(decoder.take_space() == Space::shared && decoder.take_space() == Space::global);
  const Slot to = decoder.address(), to_displacement = decoder.constant(decoder.displacement(), types::b64);
  const Slot from = decoder.address(),
             from_displacement = decoder.constant(decoder.displacement(), types::b64);
  const Operand& size = decoder.take_operand();
  decoder.require(size.is_literal() &&
                  (size.value == 4 || size.value == 8 || size.value == async_copy::most_bytes));
  // A predicate here would mean something else.
  decoder.require(!decoder.has_operand() || !decoder.is_predicate(decoder.peek()));
  const Slot source_bytes = decoder.input(decoder.has_operand() ? decoder.take_operand() : size, types::b32);
  decoder.modifiers = {.type = {Type::untyped, 8}, .space = Space::shared, .count = u8(size.value)};
  decoder.emit(async_copy::copy, {to, from, to_displacement, from_displacement, source_bytes});
}

}  // namespace sim
