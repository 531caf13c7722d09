#include "ptx/operands.h"

#include <bit>
#include <cstdlib>
#include <string>

namespace sim {
namespace {

constexpr int deepest_operand = 8;

u64 parse_digits(const Tokens& tokens, std::string_view digits, int base) {
  const std::string terminated(digits);
  char* end = nullptr;
  const u64 value = std::strtoull(terminated.c_str(), &end, base);
  if (digits.empty() || *end) tokens.fail("a number");
  return value;
}

Operand parse_magnitude(const Tokens& tokens) {
  std::string_view word = tokens.peek();
  if (!tokens.at_number()) tokens.fail("a number");
  const char marker = word.size() > 2 && word[0] == '0' ? char(word[1] | ' ') : '\0';  // in lower case
  if (marker == 'f') return {.form = Operand::single, .value = parse_digits(tokens, word.substr(2), 16)};
  if (marker == 'd') return {.form = Operand::real, .value = parse_digits(tokens, word.substr(2), 16)};
  if (word.find('.') != std::string_view::npos) {
    const std::string terminated(word);
    char* end = nullptr;
    const double value = std::strtod(terminated.c_str(), &end);
    if (*end) tokens.fail("a number");
    return {.form = Operand::real, .value = std::bit_cast<u64>(value)};
  }
  if (word.ends_with('U')) word.remove_suffix(1);
  return {.value = marker == 'b' ? parse_digits(tokens, word.substr(2), 2) : parse_digits(tokens, word, 0)};
}

Operand parse_literal(Tokens& tokens) {
  const bool negative = tokens.accept("-");
  Operand literal = parse_magnitude(tokens);
  tokens.take();
  if (negative && literal.form == Operand::integer) literal.value = -literal.value;
  if (negative && literal.form == Operand::single) literal.value ^= float32.sign_bit();
  if (negative && literal.form == Operand::real) literal.value ^= float64.sign_bit();
  return literal;
}

Operand parse_symbol(Tokens& tokens) {
  Operand symbol{.form = Operand::symbol, .negated = tokens.accept("!")};
  symbol.name = tokens.take_name();
  if (symbol.name == "generic" && tokens.accept("(")) {  // all our addresses are generic
    symbol.name = tokens.take_name();
    tokens.expect(")");
  }
  if (tokens.accept("+") || tokens.peek() == "-") symbol.value = parse_count(tokens);
  return symbol;
}

Operand parse_group(Tokens& tokens, Operand::Form form, std::string_view closer, int depth) {
  Operand group{.form = form};
  if (form == Operand::list && tokens.accept(closer)) return group;
  do {
    group.items.push_back(parse_operand(tokens, depth + 1));
  } while (tokens.accept(","));
  tokens.expect(closer);
  return group;
}

}  // namespace

u64 parse_count(Tokens& tokens) {
  const Operand literal = parse_literal(tokens);
  if (literal.form != Operand::integer) tokens.fail("an integer before this");
  return literal.value;
}

Operand parse_operand(Tokens& tokens, int depth) {
  if (depth > deepest_operand) tokens.fail("fewer brackets");
  if (tokens.accept("[")) return parse_group(tokens, Operand::address, "]", depth);
  if (tokens.accept("{")) return parse_group(tokens, Operand::vector, "}", depth);
  if (tokens.accept("(")) return parse_group(tokens, Operand::list, ")", depth);
  if (tokens.at_number() || tokens.peek() == "-") return parse_literal(tokens);
  Operand symbol = parse_symbol(tokens);
  if (!tokens.accept("|")) return symbol;
  return {.form = Operand::pair, .items = {symbol, parse_symbol(tokens)}};
}

u64 literal_bits(const Operand& literal, Type type) {
  if (type == types::pred) return literal.value ? ~u64{0} : 0;
  if (!type.is_float() || type.paired) return literal.value;
  if (literal.form == Operand::integer) return type.format().encode(double(s64(literal.value)));
  if (literal.form == Operand::single && type == types::f32) return literal.value;  // keeps a NaN's bits
  return type.format().encode((literal.form == Operand::single ? float32 : float64).decode(literal.value));
}

}  // namespace sim
