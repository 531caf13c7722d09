// Comparisons, and choosing by their results.
#include "instructions/float_types.h"
#include "instructions/pairs.h"

namespace sim {
namespace comparison {

// A relation is the set of these outcomes that it accepts.
constexpr u32 less = 1, equal = 2, greater = 4, unordered = 8;

struct Relation {
  std::string_view name;
  u32 outcomes;
};

constexpr Relation relations[] = {
    {"eq", equal},
    {"ne", less | greater},
    {"lt", less},
    {"le", less | equal},
    {"gt", greater},
    {"ge", greater | equal},
    {"lo", less},
    {"ls", less | equal},
    {"hi", greater},
    {"hs", greater | equal},
    {"equ", unordered | equal},
    {"neu", unordered | less | greater},
    {"ltu", unordered | less},
    {"leu", unordered | less | equal},
    {"gtu", unordered | greater},
    {"geu", unordered | greater | equal},
    {"num", less | equal | greater},
    {"nan", unordered},
};

template <class T> u32 compare(T first, T second, u32 accepted) {
  const auto a = +first, b = +second;
  const u32 outcome = a < b ? less : a == b ? equal : a > b ? greater : unordered;
  return outcome & accepted ? ~0U : 0;
}

template <class Word> Word select(Word a, Word b, u32 condition) { return condition ? a : b; }

// In the order of decode_float_test's choices. Zero counts as normal.
u64 test_class(const Modifiers& modifiers, Inputs in) {
  const FloatFormat format = modifiers.type.format();
  const u64 magnitude = in.a & (format.sign_bit() - 1), infinity = format.infinity();
  const bool subnormal = format.flush(magnitude) != magnitude;
  const bool finite = magnitude < infinity;
  const bool nan = magnitude > infinity;
  const bool answers[] = {finite, magnitude == infinity, !nan, nan, finite && !subnormal, subnormal};
  return answers[modifiers.variant] ? ~u64{0} : 0;
}

Slot take_relation(Decoder& decoder) {
  for (const Relation& relation : relations) {
    if (decoder.take(relation.name)) return decoder.constant(relation.outcomes);
  }
  decoder.unsupported();
}

Handler take_handler(Decoder& decoder) {
  const auto choose = []<class T> { return whole_warp<compare<T>>; };
  if (!decoder.modifiers.type.is_float()) return for_integer(decoder.modifiers.type, choose);
  decoder.modifiers.ftz = decoder.take("ftz");
  return for_float(decoder.modifiers, choose);
}

// The .and, .or or .xor that joins the result with one more predicate.
class Joiner {
 public:
  explicit Joiner(Decoder& decoder) : decoder_(decoder) {
    for (const std::string_view operation : {"and", "or", "xor"}) {
      if (handler_ || !decoder.take(operation)) continue;
      handler_ = logic_handler(operation, false);
      other_ = decoder.temporary(types::pred);  // a copy, since a result may overwrite it
      decoder.emit_move(other_, decoder.input(types::pred));
    }
  }

  void join(Slot truth) const {
    if (handler_) decoder_.emit(handler_, {truth, truth, other_});
  }

 private:
  Decoder& decoder_;
  Handler handler_ = nullptr;
  Slot other_;
};

void decode_setp(Decoder& decoder) {
  const Type type = decoder.modifiers.type;
  const Handler handler = take_handler(decoder);
  const Slot relation = take_relation(decoder);
  const Operand& results = decoder.take_operand();
  const Slot a = decoder.input(type), b = decoder.input(type);
  const Joiner joiner(decoder);
  const bool has_second = results.form == Operand::pair;
  const Slot first = decoder.output(has_second ? results.items[0] : results, types::pred);
  decoder.emit(handler, {first, a, b, relation});
  if (has_second) {  // the opposite, or for a paired type the result of the upper halves
    const Slot second = decoder.output(results.items[1], types::pred);
    if (type.paired) {
      const Slot upper_a = decoder.temporary(type), upper_b = decoder.temporary(type);
      emit_unpack(decoder, upper_a, a, 16);
      emit_unpack(decoder, upper_b, b, 16);
      decoder.emit(handler, {second, upper_a, upper_b, relation});
    } else {
      decoder.emit(negation_handler(), {second, first});
    }
    joiner.join(second);
  }
  joiner.join(first);
}

void decode_set(Decoder& decoder) {
  const Type result_type = decoder.modifiers.type, type = decoder.modifiers.type = decoder.take_type();
  decoder.require(!result_type.is_wide());
  const Handler handler = take_handler(decoder);
  const Slot relation = take_relation(decoder);
  const Slot truth = decoder.constant(result_type.is_float() ? result_type.format().encode(1.0) : ~u64{0});
  const Slot output = decoder.output(result_type);
  const Sources sources = take_sources(decoder, type, 2);
  const Joiner joiner(decoder);
  for_each_half(decoder, type, output, sources, [&](Slot result, const Sources& in) {
    decoder.emit(handler, {result, in[0], in[1], relation});
    joiner.join(result);
    decoder.emit(logic_handler("and", false), {result, result, truth});
  });
}

}  // namespace comparison

void decode_comparison(Decoder& decoder) {
  decoder.opcode() == "setp" ? comparison::decode_setp(decoder) : comparison::decode_set(decoder);
}

void decode_selection(Decoder& decoder) {
  using comparison::select;
  const Type type = decoder.modifiers.type;
  decoder.emit(type.is_wide() ? whole_warp<select<u64>> : whole_warp<select<u32>>,
               {decoder.output(type), decoder.input(type), decoder.input(type), decoder.input(types::pred)});
}

void decode_float_test(Decoder& decoder) {
  decoder.require(decoder.modifiers.type.is_float());
  decoder.modifiers.variant =
      decoder.need_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  decoder.emit(lane_by_lane<comparison::test_class>,
               {decoder.output(types::pred), decoder.input(decoder.modifiers.type)});
}

}  // namespace sim
