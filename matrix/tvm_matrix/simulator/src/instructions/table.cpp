// The instructions that the simulator has, apart from bra, call, ret and exit.
#include "instructions/instructions.h"

namespace sim {
namespace {

void decode_arithmetic(Decoder& decoder) {
  if (!decoder.modifiers.type.is_float()) return decode_integer_arithmetic(decoder);
  decoder.has("approx") || decoder.has("full") ? decode_approximate(decoder)
                                               : decode_float_arithmetic(decoder);
}

struct Family {
  std::string_view opcodes;  // between spaces
  void (*decode)(Decoder&);
  bool typed = true;
};

constexpr Family families[] = {
    {" add sub mul mad fma div rem abs neg min max addc subc madc mul24 mad24 sad ", decode_arithmetic},
    {" copysign rcp sqrt rsqrt ex2 lg2 sin cos tanh ", decode_arithmetic},
    {" and or xor not lop3 ", decode_logic},
    {" shl shr shf ", decode_shift},
    {" bfe bfi bfind brev clz popc prmt bmsk ", decode_bit_field},
    {" dp4a dp2a ", decode_dot_product},
    {" setp set ", decode_comparison},
    {" selp ", decode_selection},
    {" testp ", decode_float_test},
    {" cvt ", decode_conversion},
    {" mov ", decode_move},
    {" cvta ", decode_address_conversion},
    {" ld ldu ", decode_load},
    {" st ", decode_store},
    {" atom red ", decode_atomic},
    {" shfl ", decode_shuffle},
    {" vote ", decode_vote},
    {" activemask ", decode_active_mask},
    {" match ", decode_match},
    {" redux ", decode_warp_reduction},
    {" bar barrier ", decode_barrier, false},
    {" membar fence nanosleep ", decode_fence, false},
    {" cp ", decode_async_copy, false},
    {" trap ", decode_trap, false},
};

}  // namespace

void decode_instruction(Decoder& decoder) {
  const std::string word = ' ' + std::string(decoder.opcode()) + ' ';
  for (const Family& family : families) {
    if (family.opcodes.find(word) == std::string_view::npos) continue;
    if (family.typed) decoder.modifiers.type = decoder.take_type();
    return family.decode(decoder);
  }
  decoder.unsupported();
}

}  // namespace sim
