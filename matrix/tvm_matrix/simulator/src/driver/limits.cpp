#include "driver/limits.h"

#include "base/text.h"

namespace sim {
namespace {

constexpr u64 most_parameter_bytes = 32764, most_local_bytes = 512 << 10;

void check_bytes(Error error, const char* what, u64 bytes, u64 limit) {
  if (bytes > limit)
    stop(error, Kind::launch_limit, text("needs ", bytes, " bytes of ", what, ", and the limit is ", limit));
}

void check_extents(const char* what, Dim3 extents, Dim3 limit) {
  const bool is_empty = !extents.x || !extents.y || !extents.z;
  if (is_empty || extents.x > limit.x || extents.y > limit.y || extents.z > limit.z) {
    stop(Error::invalid_value, Kind::launch_limit,
         text("is launched with a ", what, " of ", extents, ", which must be from (1, 1, 1) to ", limit));
  }
}

}  // namespace

u32 most_shared_bytes(int capability) {
  if (capability < 70) return default_shared_bytes;
  if (capability < 75) return 96 << 10;
  if (capability < 80) return 64 << 10;
  if (capability == 80 || capability == 87) return 163 << 10;
  return capability < 90 || capability >= 120 ? 99 << 10 : 227 << 10;
}

// A real driver meets these as it compiles the PTX.
void check_program(const Program& program) {
  check_bytes(Error::invalid_ptx, "static shared memory", program.shared_bytes, default_shared_bytes);
  check_bytes(Error::invalid_ptx, "parameters", program.parameter_bytes, most_parameter_bytes);
  for (const Variable& variable : program.variables) {
    check_bytes(Error::invalid_value, "local memory for each thread", variable.size, most_local_bytes);
  }
  // Inlining counts a function's variables once for each call, so this may be no fault of the kernel.
  if (program.local_bytes > 2 * most_local_bytes)
    lack("more than 1 MiB of local memory once its calls are inlined");
}

void check_launch(const Program& program, const LaunchShape& shape, u64 dynamic_shared_allowed) {
  check_extents("grid", shape.grid, largest_grid);
  check_extents("block", shape.block, largest_block);
  const Dim3 block = shape.block, required = program.required_threads.value_or(block);
  const u64 most_threads = program.most_threads && program.most_threads < most_threads_per_block
                               ? program.most_threads
                               : most_threads_per_block;
  if (block.count() > most_threads) {
    stop(Error::invalid_value, Kind::launch_limit,
         text("is launched with ", block.count(), " threads in a block, and the limit is ", most_threads));
  }
  if (block.x != required.x || block.y != required.y || block.z != required.z) {
    stop(Error::invalid_value, Kind::launch_limit,
         text("is launched with a block of ", block, ", and requires ", required));
  }
  check_bytes(Error::invalid_value, "dynamic shared memory", shape.dynamic_shared_bytes,
              dynamic_shared_allowed);
}

}  // namespace sim
