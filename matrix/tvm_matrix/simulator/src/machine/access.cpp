#include "machine/access.h"

#include "base/text.h"
#include "machine/launch.h"

namespace sim {
namespace {

bool reaches(Space space, const Region& region) {
  return space == Space::generic || space == region.space ||
         (space == Space::constant && region.space == Space::global) ||
         (space == Space::local && region.local_offset);
}

}  // namespace

Reach::Reach(Warp& warp, const Instruction& instruction, Slot address, Purpose purpose, LaneMask lanes)
    : warp_(warp), instruction_(instruction), purpose_(purpose) {
  const Modifiers& modifiers = instruction.modifiers;
  const u32 first = first_lane(lanes);
  const u64 bytes = footprint_.bytes = modifiers.type.bytes() * modifiers.count;
  const u64 first_address =
      (warp.get(address, first) + instruction.displacement) & low_bits(address.wide ? 64 : 32);
  region_ = warp.launch->find_region(first_address);
  if (region_ && !reaches(modifiers.space, *region_)) region_ = nullptr;

  Lanes<u64>& offsets = footprint_.offsets;
  const u64 shift = instruction.displacement - (region_ ? region_->address : 0);
  if (address.wide) {
    const Lanes<u64>& __restrict addresses = warp.lanes<u64>(address);
    for (u32 lane = 0; lane < warp_size; ++lane) offsets[lane] = addresses[lane] + shift;
  } else {
    const Lanes<u32>& __restrict addresses = warp.lanes<u32>(address);
    for (u32 lane = 0; lane < warp_size; ++lane) offsets[lane] = s32(addresses[lane] + u32(shift));
  }
  if (!region_ || region_->size < bytes) fault(first);
  const u64 last = region_->size - bytes;
  footprint_.lanes = lanes & lanes_where([&](u32 lane) {
                       return offsets[lane] <= last && (offsets[lane] & (bytes - 1)) == 0;
                     });
  if (!has_lane(footprint_.lanes, first)) fault(first);
  if (footprint_.lanes != all_lanes) {
    Lanes<u64> firsts;
    firsts.fill(offsets[first]);
    blend(offsets, firsts, ~footprint_.lanes);
  }

  data_ = region_->local_offset ? warp.local.data() + *region_->local_offset : region_->data;
  lane_stride_ = region_->local_offset ? warp.launch->program.local_bytes : 0;
}

Finding Reach::describe(Kind kind, u32 lane, const std::string& remark) const {
  constexpr const char* verbs[] = {"reads ", "writes ", "updates "};
  Access access{.space = name_of(region_ ? region_->space : instruction_.modifiers.space),
                .name = region_ ? warp_.launch->name_of(*region_) : "",
                .offset = s64(footprint_.offsets[lane]),
                .bytes = footprint_.bytes,
                .size = region_ ? region_->size : 0};
  const std::string place = region_ ? text("offset ", access.offset, " of ", access.name, " (", access.size,
                                           " bytes of ", access.space, " memory)")
                                    : text(access.space, " address ", access.offset);
  const std::string deed = text(verbs[purpose_], access.bytes, access.bytes == 1 ? " byte at " : " bytes at ",
                                place, ", ", remark);
  Finding finding = warp_.finding(kind, deed, instruction_.origin, lane);
  finding.access = std::move(access);
  return finding;
}

void Reach::fault(u32 lane) const {
  if (!region_)
    throw Stop{Error::illegal_address, describe(Kind::out_of_bounds, lane, "which is in no live allocation")};
  if (!region_->holds(footprint_.offsets[lane], footprint_.bytes)) {
    throw Stop{Error::illegal_address, describe(Kind::out_of_bounds, lane, "which is out of bounds")};
  }
  throw Stop{Error::misaligned_address, describe(Kind::misaligned, lane, "which is misaligned")};
}

void Reach::note(Hazard hazard) const {
  constexpr Kind kinds[] = {Kind::uninitialised_read, Kind::warp_race, Kind::race, Kind::race};
  constexpr const char* remarks[] = {"which nothing has written", "in a race with another lane of its warp",
                                     "in a race with another warp", "in a race with another block"};
  const u8 rival = u8(hazard.rival);
  if (!warp_.launch->has_noted(kinds[rival]))
    warp_.launch->note(describe(kinds[rival], hazard.lane, remarks[rival]));
}

void Reach::record_read(bool read_only) const {
  if (!region_->shadow) return;
  if (const auto hazard = region_->shadow->read(footprint_, read_only, warp_.launch->memory.timeline))
    note(*hazard);
}

void Reach::record_write(LaneMask changing) const {
  if (!region_->shadow) return;
  if (const auto hazard = region_->shadow->write(footprint_, changing, warp_.launch->memory.timeline))
    note(*hazard);
}

void Reach::record_update() const {
  if (region_->shadow) region_->shadow->assume_initialised(warp_.launch->memory.timeline);
}

}  // namespace sim
