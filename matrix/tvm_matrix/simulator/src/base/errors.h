// CUDA's error codes. The driver and the runtime share the numbers, and name them differently.
#pragma once

namespace sim {

enum class Error : int {
  none = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialised = 3,
  insufficient_driver = 35,
  no_device = 100,
  invalid_device = 101,
  invalid_ptx = 218,
  invalid_handle = 400,
  not_found = 500,
  illegal_address = 700,
  launch_timeout = 702,
  assertion = 710,
  misaligned_address = 716,
  launch_failed = 719,
  not_supported = 801,
};

struct ErrorText {
  Error error;
  const char* driver_name;
  const char* runtime_name;
  const char* description;
};

inline constexpr ErrorText error_texts[] = {
    {Error::none, "CUDA_SUCCESS", "cudaSuccess", "no error"},
    {Error::invalid_value, "CUDA_ERROR_INVALID_VALUE", "cudaErrorInvalidValue", "invalid argument"},
    {Error::out_of_memory, "CUDA_ERROR_OUT_OF_MEMORY", "cudaErrorMemoryAllocation", "out of memory"},
    {Error::not_initialised, "CUDA_ERROR_NOT_INITIALIZED", "cudaErrorInitializationError",
     "initialization error"},
    {Error::insufficient_driver, nullptr, "cudaErrorInsufficientDriver",
     "CUDA driver version is insufficient for CUDA runtime version"},
    {Error::no_device, "CUDA_ERROR_NO_DEVICE", "cudaErrorNoDevice", "no CUDA-capable device is detected"},
    {Error::invalid_device, "CUDA_ERROR_INVALID_DEVICE", "cudaErrorInvalidDevice", "invalid device ordinal"},
    {Error::invalid_ptx, "CUDA_ERROR_INVALID_PTX", "cudaErrorInvalidPtx", "a PTX JIT compilation failed"},
    {Error::invalid_handle, "CUDA_ERROR_INVALID_HANDLE", "cudaErrorInvalidResourceHandle",
     "invalid resource handle"},
    {Error::not_found, "CUDA_ERROR_NOT_FOUND", "cudaErrorSymbolNotFound", "named symbol not found"},
    {Error::illegal_address, "CUDA_ERROR_ILLEGAL_ADDRESS", "cudaErrorIllegalAddress",
     "an illegal memory access was encountered"},
    {Error::launch_timeout, "CUDA_ERROR_LAUNCH_TIMEOUT", "cudaErrorLaunchTimeout",
     "the launch timed out and was terminated"},
    {Error::assertion, "CUDA_ERROR_ASSERT", "cudaErrorAssert", "device-side assert triggered"},
    {Error::misaligned_address, "CUDA_ERROR_MISALIGNED_ADDRESS", "cudaErrorMisalignedAddress",
     "misaligned address"},
    {Error::launch_failed, "CUDA_ERROR_LAUNCH_FAILED", "cudaErrorLaunchFailure",
     "unspecified launch failure"},
    {Error::not_supported, "CUDA_ERROR_NOT_SUPPORTED", "cudaErrorNotSupported", "operation not supported"},
};

constexpr const ErrorText* find_error_text(Error error) {
  for (const ErrorText& text : error_texts) {
    if (text.error == error) return &text;
  }
  return nullptr;
}

}  // namespace sim
