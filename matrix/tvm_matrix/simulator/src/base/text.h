// text("byte ", 12, " of ", name) joins its arguments.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "base/numbers.h"

namespace sim {

// One argument of text(), as characters.
struct Piece {
  std::string characters;

  Piece(std::string_view words);
  Piece(s64 number);
  Piece(Dim3 index);
};

std::string join(std::initializer_list<Piece> pieces);

template <class... Parts> std::string text(const Parts&... parts) { return join({Piece(parts)...}); }

}  // namespace sim
