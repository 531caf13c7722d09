// The API of memory: allocating, copying and filling.
#include <cstdlib>
#include <cstring>

#include "base/text.h"
#include "driver/api.h"
#include "driver/device.h"

namespace sim {
namespace {

constexpr u64 host_alignment = 256;

[[noreturn]] void refuse_copy(const char* verb, const Region* region, u64 address, u64 bytes) {
  Finding finding{Kind::invalid_copy,
                  text(verb, " ", bytes, " bytes at an address that is in no live allocation")};
  if (region) {
    const s64 offset = s64(address - region->address);
    finding.deed = text(verb, " ", bytes, " bytes at offset ", offset, " of ", region->name, " (",
                        region->size, " bytes of global memory), which is out of bounds");
    finding.access = {"global", region->name, offset, bytes, region->size};
  }
  throw Stop{Error::invalid_value, finding};
}

// The bytes behind a device address, or a host address itself.
u8* bytes_at(Memory& memory, u64 address, u64 bytes, bool writing) {
  if (address && !allocation_windows.contains(address))
    return reinterpret_cast<u8*>(address);  // NOLINT(performance-no-int-to-ptr)
  Region* region = memory.find(address);
  if (!region || !region->holds(address - region->address, bytes)) {
    refuse_copy(writing ? "has the driver write" : "has the driver read", region, address, bytes);
  }
  if (writing && region->shadow) region->shadow->assume_initialised(memory.timeline);
  return region->data + (address - region->address);
}

template <class T> Error fill(u64 address, T value, size_t count) {
  return use_device([&](Device& device) {
    if (count == 0) return Error::none;
    if (address % sizeof(T) || count > allocation_windows.largest_size() || !device.memory.find(address))
      return Error::invalid_value;
    u8* const data = bytes_at(device.memory, address, count * sizeof(T), true);
    for (size_t n = 0; n < count; ++n) std::memcpy(data + n * sizeof(T), &value, sizeof(T));
    return Error::none;
  });
}

}  // namespace

Error cuMemGetInfo_v2(size_t* available, size_t* total) {
  return use_device([&](Device& device) {
    *available = device.memory.available();
    *total = device.settings.memory;
    return Error::none;
  });
}

Error cuMemAlloc_v2(u64* address, size_t bytes) {
  return use_device([&](Device& device) {
    if (bytes == 0) return Error::invalid_value;
    *address = device.memory.allocate(bytes, device.settings.poison).address;
    return Error::none;
  });
}

Error cuMemFree_v2(u64 address) {
  return query_device([&](Device& device) {
    const bool released = device.memory.release(address);
    if (device.sticky != Error::none) return device.sticky;
    return released || !address ? Error::none : Error::invalid_value;
  });
}

Error cuMemAllocHost_v2(void** data, size_t bytes) {
  return use_device([&](Device& device) {
    if (posix_memalign(data, host_alignment, bytes)) throw std::bad_alloc();
    device.memory.pin(static_cast<u8*>(*data), bytes);
    return Error::none;
  });
}

Error cuMemFreeHost(void* data) {
  return query_device([&](Device& device) {
    if (data && !device.memory.unpin(static_cast<u8*>(data))) return Error::invalid_value;
    std::free(data);
    return device.sticky;
  });
}

Error cuMemcpy(u64 to, u64 from, size_t bytes) {
  return use_device([&](Device& device) {
    if (bytes == 0) return Error::none;
    const u8* const source = bytes_at(device.memory, from, bytes, false);
    std::memmove(bytes_at(device.memory, to, bytes, true), source, bytes);
    return Error::none;
  });
}

Error cuMemcpyHtoD_v2(u64 to, u64 from, size_t bytes) { return cuMemcpy(to, from, bytes); }
Error cuMemcpyDtoH_v2(u64 to, u64 from, size_t bytes) { return cuMemcpy(to, from, bytes); }
Error cuMemsetD8_v2(u64 address, u8 value, size_t count) { return fill(address, value, count); }
Error cuMemsetD32_v2(u64 address, u32 value, size_t count) { return fill(address, value, count); }

}  // namespace sim
