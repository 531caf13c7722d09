// A PTX module as it is written. Every string_view points into the module's text.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "ptx/type.h"

namespace sim {

struct Operand {
  enum Form : u8 {
    symbol,   // name, !name, name+value
    integer,  // value
    single,   // value holds the bits of a float
    real,     // value holds the bits of a double
    address,  // [items[0]]
    vector,   // {items}
    list,     // (items)
    pair,     // items[0]|items[1]
  };

  Form form = integer;
  std::string_view name = {};
  u64 value = 0;
  bool negated = false;
  std::vector<Operand> items = {};

  bool is_literal() const { return form == integer || form == single || form == real; }
};

struct Declaration {
  Space space = Space::reg;
  Type type;
  std::string_view name;
  u64 elements = 1;  // 0 for an array of unknown size
  u64 numbered = 0;  // %r<12> declares %r0 to %r11
  std::vector<Operand> initial;
  u32 line = 0;

  u64 bytes() const { return elements * type.bytes(); }
};

// An instruction, or a label.
struct Statement {
  std::string_view label;
  std::optional<Operand> guard;
  std::string_view opcode;  // with its modifiers: ld.global.f32
  std::vector<Operand> operands;
  u32 scope = 0;
  u32 line = 0;
};

// A pair of braces. Scope 0 holds the function's parameters, and is its own parent.
struct Scope {
  u32 parent = 0;
  std::vector<Declaration> declarations;
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  std::vector<Declaration> results, parameters;
  u64 most_threads = 0;  // .maxntid, if given
  std::optional<Dim3> required_threads;
  std::vector<Scope> scopes;
  std::vector<Statement> body;
};

struct ModuleSyntax {
  int target = 0;  // 80 for sm_80
  std::vector<Declaration> variables;
  std::vector<Function> functions;  // those that have a body

  const Declaration* find_variable(std::string_view name) const;
  const Function* find_function(std::string_view name) const;
};

// Throws Stop if the text is not PTX that we can read.
ModuleSyntax parse_module(std::string_view source);

}  // namespace sim
