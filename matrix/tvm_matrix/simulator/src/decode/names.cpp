#include "decode/names.h"

#include <charconv>

#include "base/text.h"

namespace sim {
namespace {

bool declares(const Declaration& declaration, std::string_view name) {
  if (!declaration.numbered) return name == declaration.name;
  if (!name.starts_with(declaration.name)) return false;
  const char* const end = name.data() + name.size();
  u64 number = 0;
  const auto parsed = std::from_chars(name.data() + declaration.name.size(), end, number);
  return parsed.ec == std::errc{} && parsed.ptr == end && number < declaration.numbered;
}

}  // namespace

Names::Names(Builder& builder, const Function& function)
    : builder_(builder), function_(function), scopes_(function.scopes.size()) {
  for (const Statement& statement : function.body) {
    if (statement.label.empty()) continue;
    if (!scopes_[statement.scope].labels.emplace(statement.label, builder.new_block()).second) {
      lack(text("the label ", statement.label, " twice"), statement.line);
    }
  }
}

Meaning Names::create(const Declaration& declaration) {
  if (declaration.space == Space::reg) {
    return {builder_.new_register(declaration.type.is_wide()), declaration.type == types::pred};
  }
  if (declaration.space == Space::local || declaration.space == Space::param) {
    return {.address = builder_.add_variable(declaration, Variable::per_thread)};
  }
  return {.address = builder_.static_address(declaration)};
}

Meaning Names::find(std::string_view name, const Statement& user) {
  for (u32 scope = user.scope;; scope = function_.scopes[scope].parent) {
    auto& meanings = scopes_[scope].meanings;
    if (const auto known = meanings.find(name); known != meanings.end()) return known->second;
    for (const Declaration& declaration : function_.scopes[scope].declarations) {
      if (declares(declaration, name)) return meanings[name] = create(declaration);
    }
    if (scope == 0) break;
  }
  if (const auto slot = builder_.special(name)) return {.slot = slot};
  const Declaration* variable = builder_.module().syntax().find_variable(name);
  if (!variable) lack(text("the name ", name), user.line);
  return scopes_[0].meanings[name] = create(*variable);
}

u32 Names::find_label(std::string_view name, const Statement& user) const {
  for (u32 scope = user.scope; scope != 0; scope = function_.scopes[scope].parent) {
    const auto& labels = scopes_[scope].labels;
    if (const auto known = labels.find(name); known != labels.end()) return known->second;
  }
  lack(text("the undefined label ", name), user.line);
}

}  // namespace sim
