// The one simulated device, and the way in that every function of the API shares.
#pragma once

#include <functional>

#include "base/report.h"
#include "base/settings.h"
#include "machine/memory.h"

namespace sim {

struct Device {
  Settings settings;
  Memory memory;
  Report report;
  Error sticky = Error::none;  // after a kernel's fault every call fails, as on a card

  void record(const Finding& finding);
};

// Runs `action` on the device, unless the device cannot be used. A Stop becomes a finding and an error code.
Error use_device(const std::function<Error(Device&)>& action);
// The same for the calls that a sticky error does not affect.
Error query_device(const std::function<Error(Device&)>& action);

}  // namespace sim
