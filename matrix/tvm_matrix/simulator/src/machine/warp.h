// A warp's registers, and where each of its lanes stands.
#pragma once

#include <vector>

#include "base/finding.h"
#include "machine/program.h"

namespace sim {

class Launch;

// Lanes that wait at basic blocks.
class Paths {
 public:
  struct Path {
    u32 block;
    LaneMask lanes;
  };

  bool empty() const { return count_ == 0; }
  bool has_block_up_to(u32 block) const { return count_ && paths_[count_ - 1].block <= block; }
  // Lanes that reach the same block go on together.
  void add(Path path);
  Path take_earliest() { return paths_[--count_]; }

 private:
  std::array<Path, warp_size> paths_{};  // the earliest block is last
  u32 count_ = 0;
};

struct Warp {
  Launch* launch = nullptr;
  std::vector<Row> rows;
  std::vector<u8> local;  // one lane's local memory after another's
  u32 first_thread = 0;   // within the block
  LaneMask alive = 0;     // have not finished
  LaneMask active = 0;    // run the current instruction
  Paths ready, at_barrier;

  // Word is u64 for a wide slot, and u32 for any other.
  template <class Word> Lanes<Word>& lanes(Slot slot) {
    return *reinterpret_cast<Lanes<Word>*>(&rows[slot.row]);
  }

  // Sets the active lanes.
  template <class Word> void write(Slot slot, const Lanes<Word>& values) { write(slot, values, active); }

  template <class Word> void write(Slot slot, const Lanes<Word>& values, LaneMask mask) {
    if (mask == all_lanes) {
      lanes<Word>(slot) = values;
    } else {
      blend(lanes<Word>(slot), values, mask);
    }
  }

  u64 get(Slot slot, u32 lane) { return slot.wide ? lanes<u64>(slot)[lane] : lanes<u32>(slot)[lane]; }

  void set(Slot slot, u32 lane, u64 value) {
    if (slot.wide) {
      lanes<u64>(slot)[lane] = value;
    } else {
      lanes<u32>(slot)[lane] = u32(value);
    }
  }

  // The active lanes in which a predicate holds.
  LaneMask where(Slot predicate) {
    const Lanes<u32>& words = lanes<u32>(predicate);
    return active & lanes_where([&](u32 lane) { return words[lane] != 0; });
  }

  // Runs until every lane has finished or waits at a barrier.
  void take_turn();

  // A finding about what one lane did.
  Finding finding(Kind kind, const std::string& deed, Origin origin, u32 lane) const;
  // Records a note, unless this launch has one of its kind.
  void note(Kind kind, const char* deed, Origin origin, u32 lane) const;

 private:
  void send(Paths& paths, Paths::Path path);
  void run_path(Paths::Path path);
};

}  // namespace sim
