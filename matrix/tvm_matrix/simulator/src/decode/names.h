// What the names mean in one inlined copy of a function.
#pragma once

#include <map>

#include "decode/builder.h"

namespace sim {

// A register, or the address of a variable.
struct Meaning {
  std::optional<Slot> slot = {};
  bool is_predicate = false;
  u64 address = 0;
};

class Names {
 public:
  Names(Builder& builder, const Function& function);

  // Gives a parameter or a result its meaning.
  void bind(const Declaration& parameter, Meaning meaning) { scopes_[0].meanings[parameter.name] = meaning; }
  Meaning find(std::string_view name, const Statement& user);
  u32 find_label(std::string_view name, const Statement& user) const;

 private:
  struct ScopeNames {
    std::map<std::string_view, Meaning> meanings;  // filled on first use
    std::map<std::string_view, u32> labels;
  };

  Meaning create(const Declaration& declaration);

  Builder& builder_;
  const Function& function_;
  std::vector<ScopeNames> scopes_;
};

}  // namespace sim
