// The part of CUDA's driver API that the stand-in libcuda.so.1 exports, and our own additions.
#pragma once

#include <cstddef>

#include "base/errors.h"
#include "base/numbers.h"

namespace sim {

struct LoadedModule;
struct Kernel;
struct Event;
using Stream = void*;  // work is done at once, so streams do not differ

// CUlaunchConfig
struct LaunchConfig {
  Dim3 grid, block;
  u32 dynamic_shared_bytes;
  Stream stream;
  const void* attributes;
  u32 attribute_count;
};

// CUdevice_attribute and cudaDeviceAttr
enum class Attribute : int {
  max_threads_per_block = 1,
  max_block_x = 2,
  max_block_y = 3,
  max_block_z = 4,
  max_grid_x = 5,
  max_grid_y = 6,
  max_grid_z = 7,
  max_shared_per_block = 8,
  constant_memory = 9,
  warp_size = 10,
  max_registers_per_block = 12,
  clock_rate = 13,
  multiprocessors = 16,
  l2_cache = 38,
  max_threads_per_multiprocessor = 39,
  unified_addressing = 41,
  capability_major = 75,
  capability_minor = 76,
  max_shared_per_block_optin = 97,
};

#pragma GCC visibility push(default)
extern "C" {

const char* tvm_matrix_sim_report();
void tvm_matrix_sim_reset();
// Reports that the program called a function that the simulator lacks.
Error tvm_matrix_sim_refuse(const char* function);

Error cuInit(unsigned flags);
Error cuDriverGetVersion(int* version);
Error cuGetErrorName(Error error, const char** name);
Error cuGetErrorString(Error error, const char** description);
Error cuGetExportTable(const void** table, const void* id);

Error cuDeviceGet(int* device, int ordinal);
Error cuDeviceGetCount(int* count);
Error cuDeviceGetName(char* name, int size, int ordinal);
Error cuDeviceGetAttribute(int* value, Attribute attribute, int ordinal);
Error cuDeviceTotalMem_v2(size_t* bytes, int ordinal);
Error cuCtxCreate_v2(void** context, unsigned flags, int ordinal);
Error cuCtxDestroy_v2(void* context);
Error cuCtxGetCurrent(void** context);
Error cuCtxSetCurrent(void* context);
Error cuDevicePrimaryCtxRetain(void** context, int ordinal);
Error cuDevicePrimaryCtxRelease_v2(int ordinal);
Error cuCtxSynchronize();

Error cuStreamCreate(Stream* stream, unsigned flags);
Error cuStreamDestroy_v2(Stream stream);
Error cuStreamSynchronize(Stream stream);
Error cuEventCreate(Event** event, unsigned flags);
Error cuEventDestroy_v2(Event* event);
Error cuEventRecord(Event* event, Stream stream);
Error cuEventElapsedTime(float* milliseconds, const Event* start, const Event* end);

Error cuMemGetInfo_v2(size_t* available, size_t* total);
Error cuMemAlloc_v2(u64* address, size_t bytes);
Error cuMemFree_v2(u64 address);
Error cuMemAllocHost_v2(void** data, size_t bytes);
Error cuMemFreeHost(void* data);
Error cuMemcpy(u64 to, u64 from, size_t bytes);
Error cuMemcpyHtoD_v2(u64 to, u64 from, size_t bytes);
Error cuMemcpyDtoH_v2(u64 to, u64 from, size_t bytes);
Error cuMemsetD8_v2(u64 address, u8 value, size_t count);
Error cuMemsetD32_v2(u64 address, u32 value, size_t count);

Error cuModuleLoadData(LoadedModule** module, const char* image);
Error cuModuleUnload(LoadedModule* module);
Error cuModuleGetFunction(Kernel** kernel, LoadedModule* module, const char* name);
Error cuModuleGetGlobal_v2(u64* address, size_t* bytes, LoadedModule* module, const char* name);
Error cuFuncSetAttribute(Kernel* kernel, int attribute, int value);
Error cuLaunchKernel(Kernel* kernel, u32 grid_x, u32 grid_y, u32 grid_z, u32 block_x, u32 block_y,
                     u32 block_z, u32 dynamic_shared_bytes, Stream stream, void** arguments, void** extra);
Error cuLaunchKernelEx(const LaunchConfig* config, Kernel* kernel, void** arguments, void** extra);

}  // extern "C"
#pragma GCC visibility pop

}  // namespace sim

// Exports a function that only refuses, so that a library which imports it can still load.
#define SIM_REFUSE(function)                                        \
  extern "C" [[gnu::visibility("default")]] sim::Error function() { \
    return sim::tvm_matrix_sim_refuse(#function);                   \
  }
