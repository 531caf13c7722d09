#include "driver/device.h"

#include <cpuid.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <new>

#include "base/text.h"
#include "driver/api.h"

namespace sim {
namespace {

// std::mutex would bring in much more of the C++ runtime.
struct Mutex {
  pthread_mutex_t handle = PTHREAD_MUTEX_INITIALIZER;

  void lock() { pthread_mutex_lock(&handle); }
  void unlock() { pthread_mutex_unlock(&handle); }
};

Mutex device_mutex;
std::atomic<pid_t> owner;  // the process that used the device first

// Never destroyed, because TVM frees memory while the process exits.
Device& the_device() {
  static auto* const device = new Device();
  return *device;
}

// The interpreter is compiled for x86-64-v3. The code that leads here is not, so it can say so.
bool processor_will_do() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  constexpr unsigned basic = bit_FMA | bit_F16C | bit_OSXSAVE, extended = bit_AVX2 | bit_BMI | bit_BMI2;
  return __get_cpuid(1, &a, &b, &c, &d) && (c & basic) == basic && __get_cpuid_count(7, 0, &a, &b, &c, &d) &&
         (b & extended) == extended;
}

bool is_inherited() { return owner != 0 && owner != getpid(); }

}  // namespace

void Device::record(const Finding& finding) {
  report.add(finding);
  report.save(settings.reports);
}

Error query_device(const std::function<Error(Device&)>& action) {
  if (is_inherited())
    return Error::not_initialised;  // as with a card, a child cannot use its parent's device
  const std::scoped_lock lock(device_mutex);
  Device& device = the_device();
  device.settings = read_settings();
  if (!device.settings.has_device) return Error::no_device;
  owner = getpid();
  device.memory.set_capacity(device.settings.memory);
  try {
    static const bool can_run = processor_will_do();
    if (!can_run)
      stop(Error::not_supported, Kind::unsupported,
           "runs on a processor without AVX2, which the simulator needs");
    return action(device);
  } catch (const Stop& stop) {
    device.record(stop.finding);
    return stop.error;
  } catch (const std::bad_alloc&) {
    device.report.running.clear();
    device.record({Kind::out_of_memory, "needs more memory than this machine gives the simulator"});
    return Error::out_of_memory;
  }
}

Error use_device(const std::function<Error(Device&)>& action) {
  return query_device(
      [&](Device& device) { return device.sticky == Error::none ? action(device) : device.sticky; });
}

// The text lasts until the next call.
const char* tvm_matrix_sim_report() {
  static auto* const json = new std::string();
  if (is_inherited()) return (*json = Report().json()).c_str();
  const std::scoped_lock lock(device_mutex);
  return (*json = the_device().report.json()).c_str();
}

void tvm_matrix_sim_reset() {
  if (is_inherited()) return;
  const std::scoped_lock lock(device_mutex);
  Device& device = the_device();
  device.report = {};
  device.sticky = Error::none;
  device.report.save(read_settings().reports);
}

Error tvm_matrix_sim_refuse(const char* function) {
  return query_device([&](Device& /*device*/) -> Error { lack(text("the function ", function)); });
}

}  // namespace sim
