// Parses declarations, functions and modules.
#include "ptx/operands.h"
#include "ptx/syntax.h"

namespace sim {
namespace {

constexpr u64 most_elements = u64{1} << 32;
constexpr int deepest_scope = 64;

bool at_declaration(const Tokens& tokens) {
  return tokens.at_directive() && parse_space(tokens.peek().substr(1));
}

// The part before the name: .shared .align 4 .b8
Declaration parse_attributes(Tokens& tokens) {
  Declaration declaration;
  declaration.line = tokens.line();
  const auto space = tokens.at_directive() ? parse_space(tokens.peek().substr(1)) : std::nullopt;
  if (!space) tokens.fail("a state space");
  declaration.space = *space;
  tokens.take();
  std::optional<Type> type;
  while (tokens.at_directive()) {
    if (tokens.accept(".align")) {
      parse_count(tokens);  // each variable gets an address that is aligned for anything
    } else if (tokens.peek() == ".ptr" || at_declaration(tokens)) {
      tokens.take();  // says what a parameter points to
    } else {
      type = parse_type(tokens.peek().substr(1));
      if (!type) tokens.fail("a scalar type");
      tokens.take();
    }
  }
  if (!type) tokens.fail("a type");
  declaration.type = *type;
  return declaration;
}

void flatten(const Operand& initialiser, std::vector<Operand>& values) {
  if (initialiser.form != Operand::vector) return values.push_back(initialiser);
  for (const Operand& item : initialiser.items) flatten(item, values);
}

// The name and what follows it: table[4] = {1, 2, 3, 4}
Declaration parse_declarator(Tokens& tokens, Declaration declaration) {
  declaration.name = tokens.take_name();
  if (tokens.accept("<")) {
    declaration.numbered = parse_count(tokens);
    tokens.expect(">");
  }
  while (tokens.accept("[")) {
    const u64 extent = tokens.peek() == "]" ? 0 : parse_count(tokens);
    if (u128{extent} * declaration.elements > most_elements) tokens.fail("a smaller array");
    declaration.elements *= extent;
    tokens.expect("]");
  }
  if (tokens.accept("=")) {
    flatten(parse_operand(tokens), declaration.initial);
    if (declaration.elements == 0) declaration.elements = declaration.initial.size();
    if (declaration.initial.size() > declaration.elements) tokens.fail("fewer initial values");
  }
  return declaration;
}

void parse_declarations(Tokens& tokens, std::vector<Declaration>& declarations) {
  const Declaration attributes = parse_attributes(tokens);
  do {
    declarations.push_back(parse_declarator(tokens, attributes));
  } while (tokens.accept(","));
  tokens.expect(";");
}

std::vector<Declaration> parse_parameters(Tokens& tokens) {
  std::vector<Declaration> parameters;
  if (!tokens.accept("(") || tokens.accept(")")) return parameters;
  do {
    parameters.push_back(parse_declarator(tokens, parse_attributes(tokens)));
  } while (tokens.accept(","));
  tokens.expect(")");
  return parameters;
}

Statement parse_statement(Tokens& tokens, u32 scope) {
  Statement statement;
  statement.scope = scope;
  statement.line = tokens.line();
  if (tokens.accept("@")) statement.guard = parse_operand(tokens);
  const std::string_view word = tokens.take_name();
  if (!statement.guard && tokens.accept(":")) {
    statement.label = word;
    return statement;
  }
  statement.opcode = word;
  if (tokens.accept(";")) return statement;
  do {
    statement.operands.push_back(parse_operand(tokens));
  } while (tokens.accept(","));
  tokens.expect(";");
  return statement;
}

void parse_scope(Tokens& tokens, Function& function, u32 parent, int depth) {
  if (depth > deepest_scope) tokens.fail("fewer braces");
  const u32 scope = function.scopes.size();
  function.scopes.push_back({parent, {}});
  while (!tokens.accept("}")) {
    if (tokens.accept(";")) continue;
    if (tokens.accept("{")) {
      parse_scope(tokens, function, scope, depth + 1);
    } else if (tokens.peek() == ".loc") {
      tokens.skip_line();
    } else if (tokens.accept(".pragma")) {
      tokens.skip_past(";");
    } else if (at_declaration(tokens)) {
      parse_declarations(tokens, function.scopes[scope].declarations);
    } else {
      function.body.push_back(parse_statement(tokens, scope));
    }
  }
}

Dim3 parse_extents(Tokens& tokens) {
  Dim3 extents{u32(parse_count(tokens)), 1, 1};
  if (tokens.accept(",")) extents.y = parse_count(tokens);
  if (tokens.accept(",")) extents.z = parse_count(tokens);
  return extents;
}

void parse_tuning(Tokens& tokens, Function& function) {
  while (tokens.at_directive()) {
    if (tokens.accept(".maxntid")) {
      function.most_threads = parse_extents(tokens).count();
    } else if (tokens.accept(".reqntid")) {
      function.required_threads = parse_extents(tokens);
    } else if (tokens.accept(".minnctapersm") || tokens.accept(".maxnctapersm") ||
               tokens.accept(".maxnreg")) {
      parse_count(tokens);
    } else if (tokens.accept(".pragma")) {
      tokens.skip_past(";");
    } else if (!tokens.accept(".noreturn")) {
      tokens.fail("a function's body");
    }
  }
}

void parse_function(Tokens& tokens, ModuleSyntax& module) {
  Function function;
  function.is_kernel = tokens.take() == ".entry";
  function.results = parse_parameters(tokens);
  function.name = tokens.take_name();
  function.parameters = parse_parameters(tokens);
  parse_tuning(tokens, function);
  if (tokens.accept(";")) return;
  tokens.expect("{");
  function.scopes.emplace_back();
  parse_scope(tokens, function, 0, 0);
  module.functions.push_back(std::move(function));
}

int parse_target(Tokens& tokens) {
  int capability = 0;
  do {
    const std::string_view name = tokens.take_name();
    if (!name.starts_with("sm_")) continue;
    capability = 0;
    for (char c : name.substr(3, 3)) {
      if (c >= '0' && c <= '9') capability = capability * 10 + (c - '0');
    }
  } while (tokens.accept(","));
  return capability;
}

}  // namespace

ModuleSyntax parse_module(std::string_view source) {
  Tokens tokens(source);
  ModuleSyntax module;
  tokens.expect(".version");
  tokens.take();
  while (!tokens.at_end()) {
    const std::string_view word = tokens.peek();
    if (word == ".visible" || word == ".extern" || word == ".weak" || word == ".common" || word == ";") {
      tokens.take();
    } else if (word == ".entry" || word == ".func") {
      parse_function(tokens, module);
    } else if (word == ".file") {
      tokens.skip_line();
    } else if (tokens.accept(".target")) {
      module.target = parse_target(tokens);
    } else if (tokens.accept(".address_size")) {
      tokens.expect("64");
    } else if (tokens.accept(".section")) {
      tokens.skip_past("}");
    } else if (tokens.accept(".pragma")) {
      tokens.skip_past(";");
    } else {
      parse_declarations(tokens, module.variables);
    }
  }
  return module;
}

const Declaration* ModuleSyntax::find_variable(std::string_view name) const {
  for (const Declaration& variable : variables) {
    if (variable.name == name) return &variable;
  }
  return nullptr;
}

const Function* ModuleSyntax::find_function(std::string_view name) const {
  for (const Function& function : functions) {
    if (function.name == name) return &function;
  }
  return nullptr;
}

}  // namespace sim
