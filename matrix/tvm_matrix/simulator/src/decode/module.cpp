#include "decode/module.h"

#include <cstring>

#include "base/text.h"
#include "ptx/operands.h"

namespace sim {

Module::Module(std::string source, Memory& memory)
    : source_(std::move(source)), syntax_(parse_module(source_)), memory_(memory) {}

Module::~Module() {
  for (const auto& [name, address] : addresses_) memory_.release(address);
}

const Region& Module::global(const Declaration& variable, int depth) {
  constexpr int longest_chain = 64;  // of variables that hold each other's addresses
  const auto known = addresses_.find(variable.name);
  if (const Region* region = known == addresses_.end() ? nullptr : memory_.find(known->second))
    return *region;

  Region& region = memory_.allocate(variable.bytes(), 0);
  region.name = variable.name;
  if (region.shadow) region.shadow->assume_initialised(memory_.timeline);
  addresses_[variable.name] = region.address;
  u8* element = region.data;
  for (const Operand& initial : variable.initial) {
    u64 value = literal_bits(initial, variable.type);
    if (!initial.is_literal()) {
      const Declaration* other = syntax_.find_variable(initial.name);
      if (!other || depth > longest_chain)
        lack(text("this kind of initial value for ", variable.name), variable.line);
      value = global(*other, depth + 1).address + initial.value;
    }
    std::memcpy(element, &value, variable.type.bytes());
    element += variable.type.bytes();
  }
  return region;
}

}  // namespace sim
