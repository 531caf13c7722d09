// The TVM_MATRIX_SIM_* environment variables, which docs/simulator.md explains.
#pragma once

#include <string>

#include "base/numbers.h"

namespace sim {

struct Settings {
  std::string reports;  // a folder, or empty
  double seconds;       // the CPU time that all launches may take; 0 for no limit
  int approximate;      // -1, 0 or 1: which way approximate instructions err
  u8 poison;            // the byte that fills whatever has no defined value
  bool reverse;         // blocks and warps run from last to first

  // What the device claims to be.
  bool has_device;
  u64 memory;
  int driver_version;
  int capability;
  std::string name;

  u64 poison_word() const { return poison * u64{0x0101010101010101}; }
};

Settings read_settings();

}  // namespace sim
