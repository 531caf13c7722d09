// A kernel, decoded and ready to run. Calls are inlined, and every operand is a place in a warp's registers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "machine/lanes.h"
#include "ptx/type.h"

namespace sim {

struct Warp;
struct Instruction;

// A warp's registers are rows of 32 words, a word for each lane. A 64-bit register takes two rows.
// Literals get registers too. A predicate is a word of all ones or all zeros.
struct alignas(64) Row {
  Lanes<u32> words;
};

struct Slot {
  u32 row : 31 = 0;
  u32 wide : 1 = 0;
};

// What a handler may need to know of the words after the opcode.
struct Modifiers {
  Type type = {};
  Type source = {};  // of a conversion
  Space space = Space::generic;
  Rounding rounding = Rounding::nearest;
  bool ftz = false;
  bool saturate = false;
  u8 count = 1;    // of a vector's elements
  u8 variant = 0;  // its meaning is up to the handler
};

// Runs an instruction on a warp's active lanes.
using Handler = void (*)(Warp&, const Instruction&);

// Where in the PTX something came from.
struct Origin {
  std::string_view opcode;
  u32 line = 0;
};

struct Instruction {
  Handler run = nullptr;
  std::array<Slot, 6> operands = {};  // outputs first
  Modifiers modifiers = {};
  u64 displacement = 0;  // added to an address
  Origin origin = {};
};

// The target of a jump that ends the thread.
inline constexpr u32 thread_end = ~u32{0};

// Instructions that run in a row, and where the lanes go afterwards.
struct BasicBlock {
  enum Exit : u8 { jump, branch, barrier };

  u32 begin = 0, end = 0;  // in Program::code
  u32 weight = 0;          // the PTX instructions that it stands for
  Exit exit = jump;
  Slot condition = {};
  u32 next = thread_end;
  u32 taken = thread_end;  // for the lanes of a branch whose condition holds
  Origin origin = {};      // of a barrier
};

// A variable in shared, local or parameter space.
struct Variable {
  Space space;
  std::string_view name;
  u64 size;
  u64 offset;  // in its storage
  enum Storage : u8 { per_launch, per_block, per_block_dynamic, per_thread } storage;
};

struct Constant {
  Slot slot;
  u64 value;
};

// A register such as %tid.x, which is set as a warp starts.
struct Special {
  enum Name : u8 {
    tid,
    ntid,
    ctaid,
    nctaid,
    laneid,
    warpid,
    lanemask_eq,
    lanemask_lt,
    lanemask_le,
    lanemask_gt,
    lanemask_ge,
    dynamic_smem_size
  };

  Slot slot;
  Name name;
  u32 Dim3::* axis;
};

struct Program {
  std::string name;
  std::vector<Instruction> code;
  // In the order in which diverged lanes should run them so as to meet again. The first is the entry.
  std::vector<BasicBlock> blocks;
  std::vector<Variable> variables;  // the kernel's parameters come first
  std::vector<Constant> constants;
  std::vector<Special> specials;
  u32 rows = 0;
  u32 parameter_count = 0;
  u64 parameter_bytes = 0, shared_bytes = 0, local_bytes = 0;
  u64 most_threads = 0;
  std::optional<Dim3> required_threads;
  bool has_barrier = false;
};

}  // namespace sim
