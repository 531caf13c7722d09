// Orders basic blocks so that each comes after all that lead to it, and all of a loop comes before what
// follows it. The order in the text will not do: the compiler moves unlikely blocks below the place where
// they rejoin.
#include <algorithm>

#include "decode/builder.h"

namespace sim {
namespace {

class BlockOrder {
 public:
  explicit BlockOrder(const std::vector<BasicBlock>& blocks)
      : blocks_(blocks), predecessors_(blocks.size()), place_(blocks.size(), thread_end) {
    find_reverse_postorder();
    find_loops();
    gather_loops();
  }

  std::vector<u32> order;

 private:
  static constexpr u32 outermost = thread_end;

  void find_reverse_postorder() {
    std::vector<u8> tried(blocks_.size());  // how many of its two successors
    std::vector<bool> seen(blocks_.size());
    std::vector<u32> stack{0};
    seen[0] = true;
    while (!stack.empty()) {
      const u32 block = stack.back();
      if (tried[block] == 2) {
        forward_.push_back(block);
        stack.pop_back();
        continue;
      }
      const u32 successor = tried[block]++ ? blocks_[block].next : blocks_[block].taken;
      if (successor == thread_end) continue;
      predecessors_[successor].push_back(block);
      if (!seen[successor]) stack.push_back(successor);
      seen[successor] = true;
    }
    std::reverse(forward_.begin(), forward_.end());
    for (u32 n = 0; n < forward_.size(); ++n) place_[forward_[n]] = n;
  }

  // A loop is a header, and the later blocks that lead back to it. Inner loops are found first.
  void find_loops() {
    header_of_.assign(blocks_.size(), outermost);
    for (u32 n = forward_.size(); n-- > 0;) {
      const u32 header = forward_[n];
      for (std::vector<u32> pending = predecessors_[header]; !pending.empty();) {
        u32 block = pending.back();
        pending.pop_back();
        while (header_of_[block] != outermost) block = header_of_[block];
        if (place_[block] <= n) continue;
        header_of_[block] = header;
        pending.insert(pending.end(), predecessors_[block].begin(), predecessors_[block].end());
      }
    }
  }

  // Lists each loop's blocks right after its header.
  void gather_loops() {
    std::vector<std::vector<u32>> members(blocks_.size());
    std::vector<u32> stack;
    for (u32 n = forward_.size(); n-- > 0;) {
      const u32 header = header_of_[forward_[n]];
      (header == outermost ? stack : members[header]).push_back(forward_[n]);
    }
    while (!stack.empty()) {
      order.push_back(stack.back());
      stack.pop_back();
      stack.insert(stack.end(), members[order.back()].begin(), members[order.back()].end());
    }
  }

  const std::vector<BasicBlock>& blocks_;
  std::vector<std::vector<u32>> predecessors_;
  std::vector<u32> forward_;  // the reachable blocks, in reverse postorder
  std::vector<u32> place_;    // of each block in forward_
  std::vector<u32> header_of_;
};

// Lanes that have nothing left to do finish at once, so that no shuffle counts on them.
void skip_empty_endings(std::vector<BasicBlock>& blocks) {
  const auto only_ends = [&](u32 index) {
    if (index == thread_end) return false;
    const BasicBlock& block = blocks[index];
    return block.begin == block.end && block.exit == BasicBlock::jump && block.next == thread_end;
  };
  for (u32 n = blocks.size(); n-- > 0;) {
    if (only_ends(blocks[n].next)) blocks[n].next = thread_end;
    if (only_ends(blocks[n].taken)) blocks[n].taken = thread_end;
  }
}

}  // namespace

void order_blocks(std::vector<BasicBlock>& blocks) {
  skip_empty_endings(blocks);
  const std::vector<u32> order = BlockOrder(blocks).order;
  std::vector<u32> new_index(blocks.size());
  for (u32 n = 0; n < order.size(); ++n) new_index[order[n]] = n;
  std::vector<BasicBlock> ordered;
  for (const u32 index : order) {
    BasicBlock& block = ordered.emplace_back(blocks[index]);
    if (block.next != thread_end) block.next = new_index[block.next];
    if (block.taken != thread_end) block.taken = new_index[block.taken];
  }
  blocks = std::move(ordered);
}

}  // namespace sim
