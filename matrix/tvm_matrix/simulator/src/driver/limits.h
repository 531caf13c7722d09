// What a card allows of a kernel and of a launch. Each check throws Stop.
#pragma once

#include "machine/launch.h"

namespace sim {

inline constexpr u32 most_threads_per_block = 1024;
inline constexpr Dim3 largest_block{1024, 1024, 64}, largest_grid{0x7fffffff, 65535, 65535};
inline constexpr u32 default_shared_bytes = 48 << 10;

// What a kernel may have if it asks.
u32 most_shared_bytes(int capability);

void check_program(const Program& program);
void check_launch(const Program& program, const LaunchShape& shape, u64 dynamic_shared_allowed);

}  // namespace sim
