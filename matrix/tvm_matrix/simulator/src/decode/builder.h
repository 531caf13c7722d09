// Assembles a Program: hands out registers and addresses, and collects instructions into basic blocks.
#pragma once

#include <map>

#include "decode/module.h"

namespace sim {

class Builder {
 public:
  Builder(Module& module, const Function& kernel);

  Module& module() { return module_; }

  Slot new_register(bool wide);
  Slot constant(u64 value, bool wide);
  std::optional<Slot> special(std::string_view name);
  Slot carry();  // the flag of add.cc
  u64 add_variable(const Declaration& declaration, Variable::Storage storage);
  // The address of a variable of which there is one however often a function is inlined.
  u64 static_address(const Declaration& declaration);

  u32 new_block();
  // Each of these ends the current basic block. `next` becomes the current one.
  void fall_into(u32 next);
  void jump(u32 target, u32 next);
  void branch(Slot condition, u32 taken, u32 otherwise, u32 next);
  void barrier(Origin origin);

  void count_statement();
  void add(const Instruction& instruction) { program_.code.push_back(instruction); }
  Program finish();

 private:
  BasicBlock& current() { return program_.blocks[current_]; }
  void start(u32 block);

  Module& module_;
  Program program_;
  u32 current_ = 0;
  u64 statements_ = 0;
  std::map<u64, Slot> constants_[2];  // narrow and wide
  std::map<std::string_view, Slot> specials_;
  std::map<const Declaration*, u64> shared_;
  std::optional<u64> dynamic_shared_;
  std::optional<Slot> carry_;
};

// Puts the blocks in the order that Program::blocks describes, and drops those that nothing reaches.
void order_blocks(std::vector<BasicBlock>& blocks);

}  // namespace sim
