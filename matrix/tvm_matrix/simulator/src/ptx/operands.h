// Parses literals and operands.
#pragma once

#include "ptx/syntax.h"
#include "ptx/tokens.h"

namespace sim {

u64 parse_count(Tokens& tokens);
Operand parse_operand(Tokens& tokens, int depth = 0);

// The bits of a literal, as an instruction or a variable of this type takes it.
u64 literal_bits(const Operand& literal, Type type);

}  // namespace sim
