// Helps to turn one PTX statement into instructions.
#pragma once

#include <initializer_list>

#include "decode/names.h"

namespace sim {

// A statement's modifiers and operands must all be taken. One that is left over makes the statement
// unsupported, so nothing that might change its meaning is ever ignored.
class Decoder {
 public:
  Decoder(Builder& builder, Names& names, const Statement& statement);

  std::string_view opcode() const { return opcode_; }
  Origin origin() const { return {statement_.opcode, statement_.line}; }
  Builder& builder() { return builder_; }

  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  // The index of the choice that is present, if any.
  std::optional<u8> take_one_of(std::initializer_list<std::string_view> choices);
  u8 need_one_of(std::initializer_list<std::string_view> choices);
  // Drops modifiers that make no difference here, such as cache hints.
  void ignore(std::initializer_list<std::string_view> hints);
  Type take_type();
  Space take_space();
  std::optional<Rounding> take_rounding();

  bool has_operand() const { return next_operand_ < statement_.operands.size(); }
  const Operand& peek() const;
  const Operand& take_operand();
  // The register of an operand, which must be as wide as the type. Without an operand, they take the next
  // one.
  Slot output(Type type) { return output(take_operand(), type); }
  Slot input(Type type) { return input(take_operand(), type); }
  Slot output(const Operand& operand, Type type);
  Slot input(const Operand& operand, Type type);
  // ld, st and cvt may use a register that is wider than their type.
  Slot roomy_output(const Operand& operand, Type type);
  Slot roomy_input(const Operand& operand, Type type);
  // Takes [base+displacement]. Returns the base, and the instructions that follow get the displacement.
  Slot address();
  Slot address_of(const Operand& symbol);
  u64 displacement() const { return displacement_; }
  bool is_predicate(const Operand& operand);

  Slot temporary(Type type) { return builder_.new_register(type.is_wide()); }
  Slot constant(u64 value, Type type = types::b32) { return builder_.constant(value, type.is_wide()); }

  // Adds an instruction that has the current `modifiers`.
  void emit(Handler handler, std::initializer_list<Slot> operands);
  void emit_move(Slot to, Slot from);

  void require(bool condition) const {
    if (!condition) unsupported();
  }
  [[noreturn]] void unsupported() const;
  void finish() const { require(words_.empty() && !has_operand()); }

  Modifiers modifiers;

 private:
  Builder& builder_;
  Names& names_;
  const Statement& statement_;
  std::string_view opcode_;
  std::vector<std::string_view> words_;  // the modifiers that are not taken yet
  size_t next_operand_ = 0;
  u64 displacement_ = 0;
};

}  // namespace sim
