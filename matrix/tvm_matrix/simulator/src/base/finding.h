// Something that the simulator saw, and the exception that carries one when work cannot go on.
#pragma once

#include <optional>
#include <string>

#include "base/errors.h"
#include "base/numbers.h"

namespace sim {

enum class Kind : u8 {
  // Faults: the program did wrong.
  launch_limit,
  impossible_size,
  out_of_bounds,
  misaligned,
  invalid_copy,
  trap,
  assertion,
  // Limits: the simulator cannot say what the program does.
  unsupported,
  too_slow,
  out_of_memory,
  // Notes: the program ran on, and a card might give another result.
  race,
  warp_race,
  uninitialised_read,
  division_by_zero,
  divergent_sync,
  absent_lane,
  approximate,
  large_angle,
};

struct Access {
  std::string space;
  std::string name;  // of the variable or allocation; empty if the address is in none
  s64 offset = 0;
  u64 bytes = 0;
  u64 size = 0;  // of the variable or allocation
};

struct Finding {
  Kind kind;
  std::string deed;  // a sentence without its subject, which is the thread, the kernel or the program
  std::string kernel = {};
  std::string instruction = {};
  u32 line = 0;
  std::optional<Dim3> block = {};
  std::optional<Dim3> thread = {};
  std::optional<Access> access = {};

  std::string json() const;
};

struct Stop {
  Error error;
  Finding finding;
};

[[noreturn]] void stop(Error error, Kind kind, const std::string& deed);

// `what` completes "uses ..., which the simulator lacks".
[[noreturn]] void lack(const std::string& what, u32 line = 0);

std::string json_string(const std::string& value);

}  // namespace sim
