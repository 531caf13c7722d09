#include "base/text.h"

namespace sim {

Piece::Piece(std::string_view words) : characters(words) {}

Piece::Piece(s64 number) : characters(std::to_string(number)) {}

Piece::Piece(Dim3 index) : characters(text("(", index.x, ", ", index.y, ", ", index.z, ")")) {}

std::string join(std::initializer_list<Piece> pieces) {
  std::string joined;
  for (const Piece& piece : pieces) joined += piece.characters;
  return joined;
}

}  // namespace sim
