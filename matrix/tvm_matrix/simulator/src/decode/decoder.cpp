#include "decode/decoder.h"

#include <algorithm>

#include "base/text.h"
#include "instructions/instructions.h"
#include "ptx/operands.h"

namespace sim {

Decoder::Decoder(Builder& builder, Names& names, const Statement& statement)
    : builder_(builder), names_(names), statement_(statement) {
  std::string_view rest = statement.opcode;
  opcode_ = rest.substr(0, rest.find('.'));
  for (rest.remove_prefix(opcode_.size()); !rest.empty(); rest.remove_prefix(words_.back().size())) {
    rest.remove_prefix(1);
    words_.push_back(rest.substr(0, rest.find('.')));
  }
}

bool Decoder::has(std::string_view modifier) const {
  return std::find(words_.begin(), words_.end(), modifier) != words_.end();
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::find(words_.begin(), words_.end(), modifier);
  if (found == words_.end()) return false;
  words_.erase(found);
  return true;
}

std::optional<u8> Decoder::take_one_of(std::initializer_list<std::string_view> choices) {
  for (size_t n = 0; n < choices.size(); ++n) {
    if (take(choices.begin()[n])) return u8(n);
  }
  return {};
}

u8 Decoder::need_one_of(std::initializer_list<std::string_view> choices) {
  const auto choice = take_one_of(choices);
  if (!choice) unsupported();
  return *choice;
}

void Decoder::ignore(std::initializer_list<std::string_view> hints) {
  for (const std::string_view hint : hints) take(hint);
}

Type Decoder::take_type() {
  for (const std::string_view word : words_) {
    if (const auto type = parse_type(word); type && take(word)) return *type;
  }
  unsupported();
}

Space Decoder::take_space() {
  for (const std::string_view word : words_) {
    if (const auto space = parse_space(word); space && take(word)) return *space;
  }
  return Space::generic;
}

std::optional<Rounding> Decoder::take_rounding() {
  const auto choice = take_one_of({"rn", "rz", "rm", "rp"});
  return choice ? std::optional(Rounding(*choice)) : std::nullopt;
}

const Operand& Decoder::peek() const {
  require(has_operand());
  return statement_.operands[next_operand_];
}

const Operand& Decoder::take_operand() {
  const Operand& operand = peek();
  ++next_operand_;
  return operand;
}

Slot Decoder::roomy_output(const Operand& operand, Type type) {
  require(operand.form == Operand::symbol && !operand.negated && !operand.value);
  if (operand.name == "_") return temporary(type);
  const auto slot = names_.find(operand.name, statement_).slot;
  if (!slot || (type.is_wide() && !slot->wide)) unsupported();
  return *slot;
}

Slot Decoder::roomy_input(const Operand& operand, Type type) {
  if (operand.is_literal()) return constant(literal_bits(operand, type), type);
  require(operand.form == Operand::symbol);
  const Meaning meaning = names_.find(operand.name, statement_);
  if (!meaning.slot) return constant(meaning.address + operand.value, type);
  require(!operand.value && (meaning.slot->wide || !type.is_wide()));
  if (!operand.negated) return *meaning.slot;
  require(type == types::pred && !meaning.slot->wide);
  const Slot negation = temporary(type);
  emit(negation_handler(), {negation, *meaning.slot});
  return negation;
}

Slot Decoder::output(const Operand& operand, Type type) {
  const Slot slot = roomy_output(operand, type);
  require(slot.wide == type.is_wide());
  return slot;
}

Slot Decoder::input(const Operand& operand, Type type) {
  const Slot slot = roomy_input(operand, type);
  require(slot.wide == type.is_wide());
  return slot;
}

bool Decoder::is_predicate(const Operand& operand) {
  return operand.form == Operand::symbol && names_.find(operand.name, statement_).is_predicate;
}

Slot Decoder::address() {
  const Operand& brackets = take_operand();
  require(brackets.form == Operand::address && brackets.items.size() == 1);
  return address_of(brackets.items[0]);
}

Slot Decoder::address_of(const Operand& symbol) {
  displacement_ = symbol.value;
  if (symbol.form == Operand::integer) return constant(0, types::b64);
  require(symbol.form == Operand::symbol && !symbol.negated);
  const Meaning meaning = names_.find(symbol.name, statement_);
  return meaning.slot ? *meaning.slot : constant(meaning.address, types::b64);
}

void Decoder::emit(Handler handler, std::initializer_list<Slot> operands) {
  require(handler != nullptr);
  Instruction instruction{
      .run = handler, .modifiers = modifiers, .displacement = displacement_, .origin = origin()};
  std::copy(operands.begin(), operands.end(), instruction.operands.begin());
  builder_.add(instruction);
}

void Decoder::emit_move(Slot to, Slot from) {
  require(to.wide == from.wide);
  emit(move_handler(to.wide), {to, from});
}

void Decoder::unsupported() const { lack(text("the instruction ", statement_.opcode), statement_.line); }

}  // namespace sim
