#include "machine/lanes.h"

namespace sim {
namespace {

template <class Word>
void blend_words(Lanes<Word>& __restrict into, const Lanes<Word>& __restrict values, LaneMask mask) {
  for (u32 lane = 0; lane < warp_size; ++lane) {
    const Word chosen = has_lane(mask, lane) ? ~Word{0} : 0;
    into[lane] = (values[lane] & chosen) | (into[lane] & ~chosen);
  }
}

}  // namespace

[[gnu::noinline]] void blend(Lanes<u32>& into, const Lanes<u32>& values, LaneMask mask) {
  blend_words(into, values, mask);
}

[[gnu::noinline]] void blend(Lanes<u64>& into, const Lanes<u64>& values, LaneMask mask) {
  blend_words(into, values, mask);
}

}  // namespace sim
