#include "ptx/type.h"

namespace sim {

std::optional<Type> parse_type(std::string_view word) {
  if (word == "pred") return types::pred;
  if (word == "bf16" || word == "bf16x2") return Type{Type::brain_float, 16, word.ends_with("x2")};
  if (word == "f16x2") return Type{Type::ieee_float, 16, true};
  if (word.empty() || word == "f8") return {};
  const size_t family = std::string_view("busf").find(word[0]);  // in the order of Type::Family
  if (family == std::string_view::npos) return {};
  u8 bits = 8;
  for (std::string_view width : {"8", "16", "32", "64"}) {
    if (word.substr(1) == width) return Type{Type::Family(family), bits};
    bits *= 2;
  }
  return {};
}

const char* name_of(Space space) {
  constexpr const char* names[] = {"generic", "global", "const", "shared", "local", "param", "reg"};
  return names[u8(space)];
}

std::optional<Space> parse_space(std::string_view word) {
  if (word == "shared::cta") return Space::shared;
  if (word == "param::entry" || word == "param::func") return Space::param;
  for (Space space :
       {Space::global, Space::constant, Space::shared, Space::local, Space::param, Space::reg}) {
    if (word == name_of(space)) return space;
  }
  return {};
}

}  // namespace sim
