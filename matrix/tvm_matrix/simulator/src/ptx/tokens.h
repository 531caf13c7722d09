// Reads PTX text a token at a time.
#pragma once

#include <string_view>

#include "base/numbers.h"

namespace sim {

// A token is a word (ld.global.f32, %tid.x, .reg, 0f3F800000), a quoted string, or one other character.
class Tokens {
 public:
  explicit Tokens(std::string_view source) : rest_(source) { advance(); }

  bool at_end() const { return current_.empty(); }
  std::string_view peek() const { return current_; }
  bool at_number() const;
  bool at_directive() const { return current_.starts_with('.'); }
  u32 line() const { return line_; }

  std::string_view take();
  std::string_view take_name();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  void skip_line();
  void skip_past(std::string_view token);
  [[noreturn]] void fail(std::string_view expected) const;

 private:
  void advance();
  void skip_blanks();
  size_t word_length() const;

  std::string_view current_, rest_;
  u32 line_ = 1;
};

}  // namespace sim
