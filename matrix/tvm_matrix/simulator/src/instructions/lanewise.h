// Makes a handler of a function that computes one lane's result.
#pragma once

#include <bit>
#include <cmath>
#include <type_traits>
#include <utility>

#include "machine/warp.h"

namespace sim {

// What a register holds for a value of type T. Bits above a 16-bit value mean nothing.
template <class T> using WordOf = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T> T from_word(WordOf<T> word) {
  if constexpr (std::is_integral_v<T>) {
    return T(word);
  } else {
    return std::bit_cast<T>(word);
  }
}

template <class T> WordOf<T> to_word(T value) {
  if constexpr (std::is_integral_v<T>) {
    return WordOf<T>(value);
  } else if constexpr (std::is_same_v<T, float>) {
    return std::isnan(value) ? u32(float32.nan()) : std::bit_cast<u32>(value);
  } else {
    return std::bit_cast<WordOf<T>>(value);
  }
}

template <auto function, class Signature = decltype(function)> struct WholeWarp;

template <auto function, class Result, class... Inputs> struct WholeWarp<function, Result (*)(Inputs...)> {
  template <size_t... n>
  static void run(Warp& warp, const Instruction& instruction, std::index_sequence<n...> /*inputs*/) {
    compute(warp, instruction.operands[0], warp.lanes<WordOf<Inputs>>(instruction.operands[n + 1])...);
  }

  static void compute(Warp& warp, Slot output, const Lanes<WordOf<Inputs>>&... inputs) {
    Lanes<WordOf<Result>> results;
    for (u32 lane = 0; lane < warp_size; ++lane)
      results[lane] = to_word(function(from_word<Inputs>(inputs[lane])...));
    warp.write(output, results);
  }

  static constexpr auto inputs = std::index_sequence_for<Inputs...>{};
};

// The fast way: computes all 32 lanes with vector instructions, and keeps the active ones.
// So the function must be harmless on any input.
template <auto function> void whole_warp(Warp& warp, const Instruction& instruction) {
  WholeWarp<function>::run(warp, instruction, WholeWarp<function>::inputs);
}

// The raw bits of one lane's inputs.
struct Inputs {
  u64 a, b, c, d;
};

using LaneFunction = u64 (*)(const Modifiers&, Inputs);

void run_lane_by_lane(Warp& warp, const Instruction& instruction, LaneFunction function);

// The general way, for rare instructions: one function serves every type, and sees only the active lanes.
template <LaneFunction function> void lane_by_lane(Warp& warp, const Instruction& instruction) {
  run_lane_by_lane(warp, instruction, function);
}

// Calls choose<T>() with the C++ type of a PTX integer type. There is no arithmetic on 8 bits.
template <class Choose> Handler for_integer(Type type, Choose choose) {
  if (!type.is_integer() || type.bits == 8) return nullptr;
  if (type.bits == 16)
    return type.is_signed() ? choose.template operator()<s16>() : choose.template operator()<u16>();
  if (type.bits == 32)
    return type.is_signed() ? choose.template operator()<s32>() : choose.template operator()<u32>();
  return type.is_signed() ? choose.template operator()<s64>() : choose.template operator()<u64>();
}

}  // namespace sim
