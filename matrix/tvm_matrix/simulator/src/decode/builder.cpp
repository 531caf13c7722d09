#include "decode/builder.h"

#include "base/text.h"

namespace sim {
namespace {

constexpr u64 most_statements = 2'000'000;
constexpr u32 most_rows = 1'000'000;

// In the order of Special::Name. The first four have an axis.
constexpr std::string_view special_names[] = {
    "%tid",         "%ntid",        "%ctaid",       "%nctaid",      "%laneid",      "%warpid",
    "%lanemask_eq", "%lanemask_lt", "%lanemask_le", "%lanemask_gt", "%lanemask_ge", "%dynamic_smem_size",
};

u32 Dim3::* axis_of(std::string_view name) {
  if (name.ends_with(".x")) return &Dim3::x;
  if (name.ends_with(".y")) return &Dim3::y;
  return name.ends_with(".z") ? &Dim3::z : nullptr;
}

}  // namespace

Builder::Builder(Module& module, const Function& kernel) : module_(module) {
  program_.name = kernel.name;
  program_.parameter_count = kernel.parameters.size();
  program_.most_threads = kernel.most_threads;
  program_.required_threads = kernel.required_threads;
  new_block();
}

Slot Builder::new_register(bool wide) {
  const Slot slot{program_.rows, wide};
  program_.rows += wide ? 2 : 1;
  if (program_.rows > most_rows) lack("more than a million registers");
  return slot;
}

Slot Builder::constant(u64 value, bool wide) {
  const auto [entry, is_new] = constants_[wide].try_emplace(wide ? value : u32(value));
  if (is_new) {
    entry->second = new_register(wide);
    program_.constants.push_back({entry->second, entry->first});
  }
  return entry->second;
}

std::optional<Slot> Builder::special(std::string_view name) {
  if (name == "WARP_SZ") return constant(warp_size, false);
  if (const auto known = specials_.find(name); known != specials_.end()) return known->second;
  const auto axis = axis_of(name);
  const std::string_view stem = name.substr(0, name.size() - (axis ? 2 : 0));
  for (size_t n = 0; n < std::size(special_names); ++n) {
    if (special_names[n] != stem || (n <= Special::nctaid) != (axis != nullptr)) continue;
    const Slot slot = new_register(false);
    program_.specials.push_back({slot, Special::Name(n), axis});
    return specials_[name] = slot;
  }
  return {};
}

Slot Builder::carry() {
  if (!carry_) carry_ = new_register(false);
  return *carry_;
}

u64 Builder::add_variable(const Declaration& declaration, Variable::Storage storage) {
  const u64 index = program_.variables.size();
  if (index == variable_windows.count) lack(text("more than ", index, " variables"), declaration.line);
  u64& used = storage == Variable::per_launch   ? program_.parameter_bytes
              : storage == Variable::per_thread ? program_.local_bytes
                                                : program_.shared_bytes;
  const u64 alignment = declaration.type.bytes();
  used = (used + alignment - 1) / alignment * alignment;
  program_.variables.push_back({declaration.space, declaration.name, declaration.bytes(), used, storage});
  used += declaration.bytes();
  return variable_windows.address_of(index);
}

u64 Builder::static_address(const Declaration& declaration) {
  if (declaration.space != Space::shared) return module_.global(declaration).address;
  if (declaration.elements == 0) {  // all arrays of unknown size are the same dynamic memory
    if (!dynamic_shared_) dynamic_shared_ = add_variable(declaration, Variable::per_block_dynamic);
    return *dynamic_shared_;
  }
  const auto [entry, is_new] = shared_.try_emplace(&declaration);
  if (is_new) entry->second = add_variable(declaration, Variable::per_block);
  return entry->second;
}

u32 Builder::new_block() {
  program_.blocks.emplace_back();
  return program_.blocks.size() - 1;
}

void Builder::start(u32 block) {
  current().end = program_.code.size();
  current_ = block;
  current().begin = current().end = program_.code.size();
}

void Builder::fall_into(u32 next) { jump(next, next); }

void Builder::jump(u32 target, u32 next) {
  current().next = target;
  start(next);
}

void Builder::branch(Slot condition, u32 taken, u32 otherwise, u32 next) {
  current().exit = BasicBlock::branch;
  current().condition = condition;
  current().taken = taken;
  jump(otherwise, next);
}

void Builder::barrier(Origin origin) {
  program_.has_barrier = true;
  current().exit = BasicBlock::barrier;
  current().origin = origin;
  fall_into(new_block());
}

void Builder::count_statement() {
  ++current().weight;
  if (++statements_ > most_statements) lack("more than two million instructions once its calls are inlined");
}

Program Builder::finish() {
  current().end = program_.code.size();
  order_blocks(program_.blocks);
  return std::move(program_);
}

}  // namespace sim
