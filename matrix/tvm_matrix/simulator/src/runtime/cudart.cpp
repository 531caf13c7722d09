// The stand-in libcudart, a thin layer over the driver. NVIDIA's own needs private tables of the real driver.
// It is compiled once for each toolkit, whose version is TOOLKIT, and needs no C++ library.
#include "driver/api.h"

using namespace sim;

namespace {

thread_local Error last_error = Error::none;

Error remember(Error error) {
  if (error != Error::none) last_error = error;
  return error;
}

Error check_driver() {
  int version = 0;
  cuDriverGetVersion(&version);
  return version / 1000 < TOOLKIT / 1000 ? Error::insufficient_driver : Error::none;
}

template <class... Parameters, class... Arguments>
Error call(Error (*function)(Parameters...), Arguments... arguments) {
  const Error unfit = check_driver();
  return remember(unfit == Error::none ? function(arguments...) : unfit);
}

u64 number(const void* pointer) { return reinterpret_cast<u64>(pointer); }

// The start of cudaDeviceProp, which is the same in every toolkit.
struct Properties {
  char name[256];
  char identifiers[32];
  size_t total_memory, shared_per_block;
  int registers_per_block, warp_size;
  size_t pitch;
  int threads_per_block, largest_block[3], largest_grid[3], clock_rate;
  size_t constant_memory;
  int major, minor;
};

int attribute(Attribute which) {
  int value = 0;
  cuDeviceGetAttribute(&value, which, 0);
  return value;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* cudaGetErrorName(Error error) {
  const ErrorText* known = find_error_text(error);
  return known ? known->runtime_name : "unrecognized error code";
}

const char* cudaGetErrorString(Error error) {
  const ErrorText* known = find_error_text(error);
  return known ? known->description : "unrecognized error code";
}

Error cudaPeekAtLastError() { return last_error; }

// The errors of kernels, from 700 on, cannot be cleared.
Error cudaGetLastError() {
  const Error error = last_error;
  if (error < Error::illegal_address || cuCtxSynchronize() == Error::none) last_error = Error::none;
  return error;
}

Error cudaDriverGetVersion(int* version) { return cuDriverGetVersion(version); }

Error cudaRuntimeGetVersion(int* version) {
  *version = TOOLKIT;
  return Error::none;
}

Error cudaGetDeviceCount(int* count) { return call(cuDeviceGetCount, count); }
Error cudaGetDevice(int* device) { return call(cuDeviceGet, device, 0); }
Error cudaSetDevice(int ordinal) { return call(cuDeviceGet, &ordinal, ordinal); }
Error cudaDeviceGetAttribute(int* value, Attribute which, int ordinal) {
  return call(cuDeviceGetAttribute, value, which, ordinal);
}
Error cudaDeviceSynchronize() { return call(cuCtxSynchronize); }

Error cudaGetDeviceProperties(Properties* properties, int ordinal) {
  const Error error = cudaSetDevice(ordinal);
  if (error != Error::none) return error;
  using enum Attribute;
  *properties = {{},
                 {},
                 0,
                 size_t(attribute(max_shared_per_block)),
                 attribute(max_registers_per_block),
                 attribute(warp_size),
                 0,
                 attribute(max_threads_per_block),
                 {attribute(max_block_x), attribute(max_block_y), attribute(max_block_z)},
                 {attribute(max_grid_x), attribute(max_grid_y), attribute(max_grid_z)},
                 attribute(clock_rate),
                 size_t(attribute(constant_memory)),
                 attribute(capability_major),
                 attribute(capability_minor)};
  cuDeviceGetName(properties->name, sizeof properties->name, ordinal);
  return cuDeviceTotalMem_v2(&properties->total_memory, ordinal);
}

Error cudaGetDeviceProperties_v2(Properties* properties, int ordinal) {
  return cudaGetDeviceProperties(properties, ordinal);
}

Error cudaMalloc(u64* address, size_t bytes) {
  *address = 0;
  return bytes ? call(cuMemAlloc_v2, address, bytes) : cudaDeviceSynchronize();
}

Error cudaFree(void* address) { return call(cuMemFree_v2, number(address)); }
Error cudaMallocHost(void** data, size_t bytes) { return call(cuMemAllocHost_v2, data, bytes); }
Error cudaHostAlloc(void** data, size_t bytes, unsigned /*flags*/) { return cudaMallocHost(data, bytes); }
Error cudaFreeHost(void* data) { return call(cuMemFreeHost, data); }
Error cudaMemGetInfo(size_t* available, size_t* total) { return call(cuMemGetInfo_v2, available, total); }

// The addresses tell the direction.
Error cudaMemcpy(void* to, const void* from, size_t bytes, int /*kind*/) {
  return call(cuMemcpy, number(to), number(from), bytes);
}
Error cudaMemcpyAsync(void* to, const void* from, size_t bytes, int kind, Stream /*stream*/) {
  return cudaMemcpy(to, from, bytes, kind);
}
Error cudaMemset(void* address, int value, size_t bytes) {
  return call(cuMemsetD8_v2, number(address), u8(value), bytes);
}
Error cudaMemsetAsync(void* address, int value, size_t bytes, Stream /*stream*/) {
  return cudaMemset(address, value, bytes);
}

Error cudaStreamCreate(Stream* stream) { return call(cuStreamCreate, stream, 0); }
Error cudaStreamCreateWithFlags(Stream* stream, unsigned flags) {
  return call(cuStreamCreate, stream, flags);
}
Error cudaStreamDestroy(Stream stream) { return call(cuStreamDestroy_v2, stream); }
Error cudaStreamSynchronize(Stream stream) { return call(cuStreamSynchronize, stream); }
Error cudaStreamWaitEvent(Stream stream, Event* /*event*/, unsigned /*flags*/) {
  return cudaStreamSynchronize(stream);
}

Error cudaEventCreate(Event** event) { return call(cuEventCreate, event, 0); }
Error cudaEventCreateWithFlags(Event** event, unsigned flags) { return call(cuEventCreate, event, flags); }
Error cudaEventDestroy(Event* event) { return call(cuEventDestroy_v2, event); }
Error cudaEventRecord(Event* event, Stream stream) { return call(cuEventRecord, event, stream); }
Error cudaEventSynchronize(Event* /*event*/) { return cudaDeviceSynchronize(); }
Error cudaEventElapsedTime(float* milliseconds, Event* start, Event* end) {
  return call(cuEventElapsedTime, milliseconds, start, end);
}

// A library with kernels compiled into it, such as TVM with Thrust, calls these as it loads. Launching one is
// refused. NOLINTBEGIN(bugprone-reserved-identifier)
void** __cudaRegisterFatBinary() {
  static void* handle;
  return &handle;
}
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterFunction() {}
void __cudaRegisterVar() {}
Error __cudaPushCallConfiguration() { return tvm_matrix_sim_refuse("cudaLaunchKernel"); }
Error __cudaPopCallConfiguration() { return tvm_matrix_sim_refuse("cudaLaunchKernel"); }
// NOLINTEND(bugprone-reserved-identifier)

}  // extern "C"
#pragma GCC visibility pop

SIM_REFUSE(cudaFuncGetAttributes)
SIM_REFUSE(cudaFuncSetAttribute)
SIM_REFUSE(cudaGraphDestroy)
SIM_REFUSE(cudaGraphExecDestroy)
SIM_REFUSE(cudaGraphGetNodes)
SIM_REFUSE(cudaGraphInstantiate)
SIM_REFUSE(cudaGraphLaunch)
SIM_REFUSE(cudaIpcCloseMemHandle)
SIM_REFUSE(cudaIpcGetMemHandle)
SIM_REFUSE(cudaIpcOpenMemHandle)
SIM_REFUSE(cudaLaunchKernel)
SIM_REFUSE(cudaLaunchKernelExC)
SIM_REFUSE(cudaMemcpyPeerAsync)
SIM_REFUSE(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)
SIM_REFUSE(cudaStreamBeginCapture)
SIM_REFUSE(cudaStreamEndCapture)
SIM_REFUSE(cudaStreamSetAttribute)
