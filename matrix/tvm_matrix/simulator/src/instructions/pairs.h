// Decodes an instruction on f16x2 or bf16x2 as two on single values.
#pragma once

#include "instructions/instructions.h"

namespace sim {

using Sources = std::array<Slot, 3>;

inline Sources take_sources(Decoder& decoder, Type type, int count) {
  Sources sources{};
  for (int n = 0; n < count; ++n) sources[n] = decoder.input(type);
  return sources;
}

// Calls emit(result, sources) once, or for a paired type once for each half.
template <class Emit>
void for_each_half(Decoder& decoder, Type type, Slot result, const Sources& sources, Emit emit) {
  if (!type.paired) return emit(result, sources);
  const Slot low = decoder.temporary(type), high = decoder.temporary(type);
  Sources upper{};
  for (size_t n = 0; n < sources.size(); ++n) {
    upper[n] = decoder.temporary(type);
    emit_unpack(decoder, upper[n], sources[n], 16);
  }
  emit(low, sources);
  emit(high, upper);
  emit_pack(decoder, result, low, high, 16);
}

}  // namespace sim
