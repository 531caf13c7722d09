// The device's global memory.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "machine/addresses.h"
#include "machine/shadow.h"
#include "ptx/type.h"

namespace sim {

// An allocation or a variable: the bounds of an access.
struct Region {
  Space space = Space::global;
  std::string name;
  u64 address = 0;
  u64 size = 0;
  u8* data = nullptr;
  std::optional<u64> local_offset = {};  // instead of `data`, where each thread has its own copy
  std::optional<Shadow> shadow;          // for memory that threads share and may write

  bool holds(u64 offset, u64 bytes) const { return offset <= size && bytes <= size - offset; }
};

class Memory {
 public:
  void set_capacity(u64 capacity) { capacity_ = capacity; }
  u64 available() const { return capacity_ > used_ ? capacity_ - used_ : 0; }

  // Addresses are never reused, so a freed one stays invalid.
  Region& allocate(u64 size, u8 fill);
  bool release(u64 address);
  // Lets kernels reach host memory, as they can what cudaMallocHost gives.
  void pin(u8* data, u64 size);
  bool unpin(const u8* data);
  // The live allocation that an address is in or near, if any.
  Region* find(u64 address) {
    const u64 index = allocation_windows.index_of(address);
    return index < allocations_.size() && allocations_[index] ? &allocations_[index]->region
                                                              : find_pinned(address);
  }

  Timeline timeline;

 private:
  struct Allocation {
    std::vector<u8> bytes;
    Region region;
  };

  Region* find_pinned(u64 address);

  u64 capacity_ = 0;
  u64 used_ = 0;
  std::vector<std::unique_ptr<Allocation>> allocations_;
  std::vector<Region> pinned_;
};

}  // namespace sim
