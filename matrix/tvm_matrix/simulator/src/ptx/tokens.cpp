#include "ptx/tokens.h"

#include <algorithm>

#include "base/finding.h"
#include "base/text.h"

namespace sim {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '%';
}

// The length of `source` up to the end of the first `closer` from `start` on, or all of it.
size_t length_through(std::string_view source, std::string_view closer, size_t start) {
  const size_t found = source.find(closer, start);
  return found == std::string_view::npos ? source.size() : found + closer.size();
}

}  // namespace

bool Tokens::at_number() const { return !at_end() && is_digit(current_[0]); }

std::string_view Tokens::take() {
  if (at_end()) fail("more text");
  const std::string_view token = current_;
  advance();
  return token;
}

std::string_view Tokens::take_name() {
  if (at_end() || !starts_name(current_[0])) fail("a name");
  return take();
}

bool Tokens::accept(std::string_view token) {
  if (current_ != token) return false;
  advance();
  return true;
}

void Tokens::expect(std::string_view token) {
  if (!accept(token)) fail(text("'", token, "'"));
}

void Tokens::skip_line() {
  for (const u32 first = line_; !at_end() && line_ == first;) advance();
}

void Tokens::skip_past(std::string_view token) {
  while (take() != token) {
  }
}

void Tokens::fail(std::string_view expected) const {
  const std::string found = at_end() ? "the end" : text("'", current_.substr(0, 40), "'");
  throw Stop{
      Error::invalid_ptx,
      {.kind = Kind::unsupported,
       .deed = text("loads PTX that the simulator cannot read: it expected ", expected, " and found ", found),
       .line = line_}};
}

void Tokens::skip_blanks() {
  while (!rest_.empty()) {
    size_t length = 1;
    if (rest_.starts_with("//")) {
      length = length_through(rest_, "\n", 2);
    } else if (rest_.starts_with("/*")) {
      length = length_through(rest_, "*/", 2);
    } else if (u8(rest_[0]) > ' ') {
      return;
    }
    for (char c : rest_.substr(0, length)) line_ += c == '\n';
    rest_.remove_prefix(length);
  }
}

size_t Tokens::word_length() const {
  size_t length = 0;
  while (length < rest_.size()) {
    const char c = rest_[length];
    if (c == '.' && length > 0 && rest_[0] == '.') break;  // .reg.b32 is two directives
    if (starts_name(c) || is_digit(c) || c == '.') {
      length += 1;
    } else if (length > 0 && rest_.substr(length).starts_with("::")) {
      length += 2;
    } else {
      break;
    }
  }
  return length;
}

void Tokens::advance() {
  skip_blanks();
  const size_t length =
      rest_.starts_with('"') ? length_through(rest_, "\"", 1) : std::max<size_t>(word_length(), 1);
  current_ = rest_.substr(0, length);
  rest_.remove_prefix(current_.size());
}

}  // namespace sim
