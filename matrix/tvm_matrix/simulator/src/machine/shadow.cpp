#include "machine/shadow.h"

#include <algorithm>
#include <utility>

namespace sim {
namespace {

constexpr size_t most_waiting_reads = 1024;

std::vector<Stamp> split_cells(const std::vector<Stamp>& cells, u32 halvings) {
  std::vector<Stamp> finer(cells.size() << halvings);
  for (u64 n = 0; n < finer.size(); ++n) finer[n] = cells[n >> halvings];
  return finer;
}

}  // namespace

Stamp Timeline::tick() {
  now += warp_size;
  if (now == 0) *this = {.era = era + 1};
  return now;
}

void Shadow::prepare(u32 bytes, const Timeline& time) {
  const u32 bits = std::countr_zero(bytes);
  if (written_.empty()) {
    cell_bits_ = bits;
    written_ = read_ = std::vector<Stamp>((size_ >> bits) + 1);
    era_ = time.era;
  } else if (bits < cell_bits_) {
    written_ = split_cells(written_, cell_bits_ - bits);
    read_ = split_cells(read_, cell_bits_ - bits);
    cell_bits_ = bits;
  }
  if (era_ != time.era) {  // old stamps mean nothing now, so forget them rather than raise a false alarm
    *this = Shadow(size_, per_block_);
    assume_initialised(time);
    return prepare(bytes, time);
  }
  if (!waiting_reads_.empty() && waiting_reads_[0].time.now < horizon(time)) waiting_reads_.clear();
}

Rival Shadow::rival_of(Stamp stamp, u32 lane, const Timeline& time) const {
  if (stamp >= time.now) return stamp == time.now + lane ? Rival::none : Rival::lane;
  if (stamp >= time.phase) return stamp < time.turn ? Rival::warp : Rival::none;
  return !per_block_ && stamp >= time.launch && stamp < time.block ? Rival::block : Rival::none;
}

template <class Action> void Shadow::for_each_cell(const Footprint& footprint, Action action) const {
  const u32 bits = cell_bits_, count = footprint.bytes >> bits;
  for_each_lane(footprint.lanes, [&](u32 lane) {
    for (u32 n = 0; n < count; ++n) action(lane, (footprint.offsets[lane] >> bits) + n);
  });
}

template <u32 cells> Stamp Shadow::oldest_write(const Footprint& footprint) const {
  std::array<Stamp, cells> oldest{};
  oldest.fill(~Stamp{0});
#pragma clang loop vectorize(disable)  // across the cells is faster than across the lanes
  for (const u64 offset : footprint.offsets) {
    const Stamp* const stamps = &written_[offset >> cell_bits_];
    for (u32 n = 0; n < cells; ++n) oldest[n] = std::min(oldest[n], stamps[n]);
  }
  return *std::min_element(oldest.begin(), oldest.end());
}

// A quick test for the usual shapes of access.
bool Shadow::surely_written(const Footprint& footprint, const Timeline& time) const {
  if (initialised_at_ >= birth(time)) return true;
  switch (footprint.bytes >> cell_bits_) {
    case 1: return oldest_write<1>(footprint) >= birth(time);
    case 2: return oldest_write<2>(footprint) >= birth(time);
    case 4: return oldest_write<4>(footprint) >= birth(time);
    default: return false;
  }
}

std::optional<Hazard> Shadow::check_read(const Footprint& footprint, const Timeline& time) const {
  const Stamp oldest_valid = initialised_at_ >= birth(time) ? Timeline::never : birth(time);
  std::optional<Hazard> hazard;
  for_each_cell(footprint, [&](u32 lane, u64 cell) {
    const Rival writer = rival_of(written_[cell], lane, time);
    const bool is_hazard = writer != Rival::none || written_[cell] < oldest_valid;
    if (is_hazard && (!hazard || writer > hazard->rival)) hazard = {lane, writer};
  });
  return hazard;
}

// A cell keeps an earlier reader for as long as that could still race with a write.
void Shadow::stamp_read(const Footprint& footprint, const Timeline& time) {
  for_each_cell(footprint, [&](u32 lane, u64 cell) {
    if (rival_of(read_[cell], lane, time) == Rival::none) read_[cell] = time.now + lane;
  });
}

void Shadow::stamp_waiting_reads() {
  for (const Read& read : waiting_reads_) stamp_read(read.footprint, read.time);
  waiting_reads_.clear();
}

std::optional<Hazard> Shadow::read(const Footprint& footprint, bool read_only, const Timeline& time) {
  if (read_only && initialised_at_ >= birth(time) && last_write_ < horizon(time)) return {};
  prepare(footprint.bytes, time);
  if (last_write_ >= horizon(time)) {
    stamp_read(footprint, time);
    return check_read(footprint, time);
  }
  if (waiting_reads_.size() == most_waiting_reads) stamp_waiting_reads();
  if (!read_only) waiting_reads_.push_back({footprint, time});
  return surely_written(footprint, time) ? std::nullopt : check_read(footprint, time);
}

std::optional<Hazard> Shadow::write(const Footprint& footprint, LaneMask changing, const Timeline& time) {
  prepare(footprint.bytes, time);
  stamp_waiting_reads();
  last_write_ = time.now;
  const Stamp recent = horizon(time);
  std::optional<Hazard> hazard;
  for_each_cell(footprint, [&](u32 lane, u64 cell) {
    const Stamp written = std::exchange(written_[cell], time.now + lane), read = read_[cell];
    if (std::max(written, read) < recent || !has_lane(changing, lane)) return;
    const Rival rival = std::max(rival_of(written, lane, time), rival_of(read, lane, time));
    if (rival > (hazard ? hazard->rival : Rival::none)) hazard = {lane, rival};
  });
  return hazard;
}

}  // namespace sim
