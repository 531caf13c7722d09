// A loaded module: its text, its syntax, and its variables in global memory.
#pragma once

#include <map>
#include <string>

#include "machine/memory.h"
#include "machine/program.h"
#include "ptx/syntax.h"

namespace sim {

class Module {
 public:
  Module(std::string source, Memory& memory);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  const ModuleSyntax& syntax() const { return syntax_; }
  // A .global or .const variable. It gets its memory on first use, because headers declare many that no
  // kernel needs.
  const Region& global(const Declaration& variable, int depth = 0);

 private:
  const std::string source_;
  const ModuleSyntax syntax_;
  Memory& memory_;
  std::map<std::string_view, u64> addresses_;
};

// The program refers to the module's text, so it must not outlive the module. Throws Stop.
Program decode_kernel(Module& module, const Function& kernel);

}  // namespace sim
