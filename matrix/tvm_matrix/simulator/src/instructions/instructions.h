// Each file here decodes and executes one family of instructions. table.cpp says which opcode is whose.
#pragma once

#include "decode/decoder.h"

namespace sim {

void decode_instruction(Decoder& decoder);
// A call of a function that the driver provides, such as vprintf.
void decode_system_call(Decoder& decoder, std::string_view name, const std::vector<Operand>& arguments);

Handler move_handler(bool wide);
Handler negation_handler();
Handler logic_handler(std::string_view operation, bool wide);  // and, or, xor

// These find the instruction's type in decoder.modifiers.
void decode_integer_arithmetic(Decoder& decoder);
void decode_float_arithmetic(Decoder& decoder);
void decode_approximate(Decoder& decoder);
void decode_logic(Decoder& decoder);
void decode_shift(Decoder& decoder);
void decode_bit_field(Decoder& decoder);
void decode_dot_product(Decoder& decoder);
void decode_comparison(Decoder& decoder);
void decode_selection(Decoder& decoder);
void decode_float_test(Decoder& decoder);
void decode_conversion(Decoder& decoder);
void decode_float8_conversion(Decoder& decoder);
void decode_move(Decoder& decoder);
void decode_address_conversion(Decoder& decoder);
void decode_load(Decoder& decoder);
void decode_store(Decoder& decoder);
void decode_atomic(Decoder& decoder);
void decode_shuffle(Decoder& decoder);
void decode_vote(Decoder& decoder);
void decode_active_mask(Decoder& decoder);
void decode_match(Decoder& decoder);
void decode_warp_reduction(Decoder& decoder);

// These have no type, or not always.
void decode_barrier(Decoder& decoder);
void decode_fence(Decoder& decoder);
void decode_async_copy(Decoder& decoder);
void decode_trap(Decoder& decoder);

// Parts of one family that another needs.
void emit_load(Decoder& decoder, Slot value, Slot address);
void emit_with_carry(Decoder& decoder, Slot result, Slot a, Slot b);
void emit_pack(Decoder& decoder, Slot whole, Slot low, Slot high, u32 half_bits);
void emit_unpack(Decoder& decoder, Slot part, Slot whole, u32 shift);

}  // namespace sim
