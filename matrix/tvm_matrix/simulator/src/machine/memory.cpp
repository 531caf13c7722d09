#include "machine/memory.h"

#include "base/text.h"

namespace sim {

// 256 TiB. Such a size was negative, or was read from unwritten memory.
constexpr u64 beyond_any_card = u64(1) << 48;

Region& Memory::allocate(u64 size, u8 fill) {
  if (size >= beyond_any_card) {
    stop(Error::out_of_memory, Kind::impossible_size,
         text("asks for ", std::to_string(size), " bytes of device memory, which no card has"));
  }
  const u64 index = allocations_.size();
  if (size > available() || size > allocation_windows.largest_size() || index == allocation_windows.count) {
    stop(Error::out_of_memory, Kind::out_of_memory,
         text("asks for ", size, " bytes of device memory, and the simulator has ", available(), " left"));
  }
  auto allocation = std::make_unique<Allocation>();
  allocation->bytes.assign(size, fill);
  allocation->region = {.name = text("allocation ", index + 1),
                        .address = allocation_windows.address_of(index),
                        .size = size,
                        .data = allocation->bytes.data(),
                        .shadow = Shadow(size, false)};
  allocations_.push_back(std::move(allocation));
  used_ += size;
  return allocations_.back()->region;
}

bool Memory::release(u64 address) {
  const Region* region = find(address);
  if (!region || region->address != address || !allocation_windows.contains(address)) return false;
  used_ -= region->size;
  allocations_[allocation_windows.index_of(address)].reset();
  return true;
}

void Memory::pin(u8* data, u64 size) {
  pinned_.push_back({.name = "pinned host memory",
                     .address = reinterpret_cast<u64>(data),
                     .size = size,
                     .data = data,
                     .shadow = {}});
}

bool Memory::unpin(const u8* data) {
  return std::erase_if(pinned_, [&](const Region& region) { return region.data == data; }) > 0;
}

Region* Memory::find_pinned(u64 address) {
  for (Region& region : pinned_) {
    if (region.holds(address - region.address, 0)) return &region;
  }
  return nullptr;
}

}  // namespace sim
