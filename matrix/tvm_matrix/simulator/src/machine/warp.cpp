#include "machine/warp.h"

#include "machine/launch.h"

namespace sim {

void Paths::add(Path path) {
  u32 place = count_;
  while (place > 0 && paths_[place - 1].block < path.block) --place;
  if (place > 0 && paths_[place - 1].block == path.block) {
    paths_[place - 1].lanes |= path.lanes;
    return;
  }
  for (u32 n = count_++; n > place; --n) paths_[n] = paths_[n - 1];
  paths_[place] = path;
}

void Warp::send(Paths& paths, Paths::Path path) {
  if (path.block == thread_end) {
    alive &= ~path.lanes;
  } else {
    paths.add(path);
  }
}

// Follows some lanes until they part, stop, or get ahead of others.
void Warp::run_path(Paths::Path path) {
  const Program& program = launch->program;
  active = path.lanes;
  const u32 lane_count = std::popcount(active);
  do {
    const BasicBlock& block = program.blocks[path.block];
    const Instruction* const end = program.code.data() + block.end;
    for (const Instruction* instruction = program.code.data() + block.begin; instruction != end;
         ++instruction) {
      instruction->run(*this, *instruction);
    }
    launch->count(block.weight, lane_count);
    path.block = block.next;
    if (block.exit == BasicBlock::barrier) {
      launch->arrive(*this, block);
      return send(at_barrier, path);
    }
    const LaneMask taken = block.exit == BasicBlock::branch ? where(block.condition) : 0;
    if (taken == active) {
      path.block = block.taken;
    } else if (taken) {
      send(ready, {block.taken, taken});
      return send(ready, {block.next, active & ~taken});
    }
  } while (path.block != thread_end && !ready.has_block_up_to(path.block));
  send(ready, path);
}

// The lanes that are furthest behind always run first, so lanes that have parted meet again as soon as they
// can. TVM's kernels rely on that, and on all lanes finishing one instruction before any starts the next.
void Warp::take_turn() {
  while (!ready.empty()) run_path(ready.take_earliest());
}

Finding Warp::finding(Kind kind, const std::string& deed, Origin origin, u32 lane) const {
  return {.kind = kind,
          .deed = deed,
          .kernel = launch->program.name,
          .instruction = std::string(origin.opcode),
          .line = origin.line,
          .block = launch->block_index,
          .thread = launch->shape.block.element(first_thread + lane)};
}

void Warp::note(Kind kind, const char* deed, Origin origin, u32 lane) const {
  if (!launch->has_noted(kind)) launch->note(finding(kind, deed, origin, lane));
}

}  // namespace sim
