// The API of the device itself: its properties, contexts, streams and events.
#include <cstdio>

#include "base/text.h"
#include "driver/api.h"
#include "driver/device.h"
#include "driver/limits.h"

namespace sim {

struct Event {
  double seconds = 0;
};

namespace {

char only_handle;  // its address stands for every context and stream

// Those that no check enforces are an A100's.
int value_of(Attribute attribute, int capability) {
  switch (attribute) {
    case Attribute::max_threads_per_block: return most_threads_per_block;
    case Attribute::max_block_x: return largest_block.x;
    case Attribute::max_block_y: return largest_block.y;
    case Attribute::max_block_z: return largest_block.z;
    case Attribute::max_grid_x: return largest_grid.x;
    case Attribute::max_grid_y: return largest_grid.y;
    case Attribute::max_grid_z: return largest_grid.z;
    case Attribute::max_shared_per_block: return default_shared_bytes;
    case Attribute::constant_memory: return 64 << 10;
    case Attribute::warp_size: return warp_size;
    case Attribute::max_registers_per_block: return 65536;
    case Attribute::clock_rate: return 1'410'000;
    case Attribute::multiprocessors: return 108;
    case Attribute::l2_cache: return 40 << 20;
    case Attribute::max_threads_per_multiprocessor: return 2048;
    case Attribute::unified_addressing: return 1;
    case Attribute::capability_major: return capability / 10;
    case Attribute::capability_minor: return capability % 10;
    case Attribute::max_shared_per_block_optin: return int(most_shared_bytes(capability));
  }
  lack(text("the device attribute ", int(attribute)));
}

Error ask(int ordinal, const std::function<void(const Settings&)>& answer) {
  return query_device([&](Device& device) {
    if (ordinal != 0) return Error::invalid_device;
    answer(device.settings);
    return Error::none;
  });
}

Error give_handle(void** handle, int ordinal = 0) {
  return ask(ordinal, [&](const Settings&) { *handle = &only_handle; });
}

}  // namespace

Error cuInit(unsigned /*flags*/) {
  return ask(0, [](const Settings&) {});
}

Error cuDriverGetVersion(int* version) {
  *version = read_settings().driver_version;
  return Error::none;
}

Error cuGetErrorName(Error error, const char** name) {
  const ErrorText* known = find_error_text(error);
  *name = known ? known->driver_name : nullptr;
  return *name ? Error::none : Error::invalid_value;
}

Error cuGetErrorString(Error error, const char** description) {
  const ErrorText* known = find_error_text(error);
  *description = known ? known->description : nullptr;
  return known ? Error::none : Error::invalid_value;
}

// NVRTC 13 asks for a private table, for its cache. It crashes if the function is missing, and copes with a
// refusal.
Error cuGetExportTable(const void** table, const void* /*id*/) {
  *table = nullptr;
  return Error::not_supported;
}

Error cuDeviceGet(int* device, int ordinal) {
  return ask(ordinal, [&](const Settings&) { *device = 0; });
}

Error cuDeviceGetCount(int* count) {
  *count = 0;
  return ask(0, [&](const Settings&) { *count = 1; });
}

Error cuDeviceGetName(char* name, int size, int ordinal) {
  return ask(ordinal,
             [&](const Settings& settings) { std::snprintf(name, size, "%s", settings.name.c_str()); });
}

Error cuDeviceGetAttribute(int* value, Attribute attribute, int ordinal) {
  return ask(ordinal, [&](const Settings& settings) { *value = value_of(attribute, settings.capability); });
}

Error cuDeviceTotalMem_v2(size_t* bytes, int ordinal) {
  return ask(ordinal, [&](const Settings& settings) { *bytes = settings.memory; });
}

Error cuCtxCreate_v2(void** context, unsigned /*flags*/, int ordinal) {
  return give_handle(context, ordinal);
}
Error cuCtxDestroy_v2(void* /*context*/) { return cuInit(0); }
Error cuCtxGetCurrent(void** context) { return give_handle(context); }
Error cuCtxSetCurrent(void* /*context*/) { return cuInit(0); }
Error cuDevicePrimaryCtxRetain(void** context, int ordinal) { return give_handle(context, ordinal); }
Error cuDevicePrimaryCtxRelease_v2(int /*ordinal*/) { return cuInit(0); }
Error cuCtxSynchronize() {
  return use_device([](Device&) { return Error::none; });
}

Error cuStreamCreate(Stream* stream, unsigned /*flags*/) { return give_handle(stream); }
Error cuStreamDestroy_v2(Stream /*stream*/) { return cuCtxSynchronize(); }
Error cuStreamSynchronize(Stream /*stream*/) { return cuCtxSynchronize(); }

Error cuEventCreate(Event** event, unsigned /*flags*/) {
  return ask(0, [&](const Settings&) { *event = new Event(); });
}

Error cuEventDestroy_v2(Event* event) {
  delete event;
  return cuCtxSynchronize();
}

Error cuEventRecord(Event* event, Stream /*stream*/) {
  if (!event) return Error::invalid_handle;
  event->seconds = Times::now().wall;
  return cuCtxSynchronize();
}

// The time that simulating took, which says nothing of a card's.
Error cuEventElapsedTime(float* milliseconds, const Event* start, const Event* end) {
  if (!start || !end) return Error::invalid_handle;
  *milliseconds = float((end->seconds - start->seconds) * 1e3);
  return cuCtxSynchronize();
}

}  // namespace sim

SIM_REFUSE(cuLaunchCooperativeKernel)
SIM_REFUSE(cuLinkAddData_v2)
SIM_REFUSE(cuLinkAddFile_v2)
SIM_REFUSE(cuLinkComplete)
SIM_REFUSE(cuLinkCreate_v2)
SIM_REFUSE(cuLinkDestroy)
SIM_REFUSE(cuStreamWaitValue64_v2)
SIM_REFUSE(cuStreamWriteValue64_v2)
SIM_REFUSE(cuTensorMapEncodeTiled)
