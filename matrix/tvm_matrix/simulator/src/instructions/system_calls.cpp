// printf, assert and trap.
#include <cstdio>
#include <cstring>

#include "base/text.h"
#include "instructions/instructions.h"
#include "machine/launch.h"

namespace sim {
namespace system_calls {

// One lane's view of memory, for the strings and the argument list that a call points to.
class Reader {
 public:
  Reader(Warp& warp, const Instruction& instruction, u32 lane)
      : warp_(warp), instruction_(instruction), lane_(lane) {}

  u64 argument(int n) const { return warp_.get(instruction_.operands[n], lane_); }

  u64 number(u64 address, u32 bytes) const {
    const Region* region = warp_.launch->find_region(address);
    if (!region || !region->holds(address - region->address, bytes)) {
      throw Stop{Error::illegal_address,
                 warp_.finding(Kind::out_of_bounds, "passes a string or list that is out of bounds",
                               instruction_.origin, lane_)};
    }
    const u8* data = region->local_offset
                         ? &warp_.local[lane_ * warp_.launch->program.local_bytes + *region->local_offset]
                         : region->data;
    u64 value = 0;
    std::memcpy(&value, data + (address - region->address), bytes);
    return value;
  }

  std::string string(u64 address) const {
    if (!address) return "(null)";
    std::string characters;
    while (const char c = char(number(address++, 1))) characters += c;
    return characters;
  }

  // Takes the next value of a list in which each is aligned to its size.
  u64 next(u64& list, u32 bytes) const {
    list = (list + bytes - 1) / bytes * bytes + bytes;
    return number(list - bytes, bytes);
  }

 private:
  Warp& warp_;
  const Instruction& instruction_;
  u32 lane_;
};

// Formats one value. `specifier` runs from the % to the conversion's letter.
std::string format_value(const Reader& reader, const std::string& specifier, u64& list) {
  const char letter = specifier.back();
  const std::string stem = specifier.substr(0, specifier.find_first_not_of("-+ #.0123456789", 1));
  const bool is_long = specifier.find_first_of("lzjt") != std::string::npos;
  char printed[1024] = "";
  if (letter == 's') {
    std::snprintf(printed, sizeof printed, (stem + 's').c_str(), reader.string(reader.next(list, 8)).c_str());
  } else if (letter == 'p') {
    std::snprintf(printed, sizeof printed, "0x%lx", reader.next(list, 8));
  } else if (std::strchr("aAeEfFgG", letter)) {
    std::snprintf(printed, sizeof printed, (stem + letter).c_str(),
                  std::bit_cast<double>(reader.next(list, 8)));
  } else if (std::strchr("diouxX", letter) && is_long) {
    std::snprintf(printed, sizeof printed, (stem + 'l' + letter).c_str(), reader.next(list, 8));
  } else if (std::strchr("cdiouxX", letter)) {
    std::snprintf(printed, sizeof printed, (stem + letter).c_str(), u32(reader.next(list, 4)));
  } else {
    return letter == '%' ? "%" : specifier;
  }
  return printed;
}

// Operands: the format, and the list of values.
void print(Warp& warp, const Instruction& instruction) {
  for_each_lane(warp.active, [&](u32 lane) {
    const Reader reader(warp, instruction, lane);
    const std::string format = reader.string(reader.argument(0));
    u64 list = reader.argument(1);
    std::string line;
    for (size_t n = 0; n < format.size(); ++n) {
      const size_t end =
          format[n] == '%' ? format.find_first_not_of("-+ #.0123456789hlzjt", n + 1) : std::string::npos;
      if (end == std::string::npos) {
        line += format[n];
      } else {
        line += format_value(reader, format.substr(n, end + 1 - n), list);
        n = end;
      }
    }
    std::fputs(line.c_str(), stdout);
  });
  std::fflush(stdout);
}

// Operand: the text of the condition.
void fail_assertion(Warp& warp, const Instruction& instruction) {
  const u32 lane = first_lane(warp.active);
  const Reader reader(warp, instruction, lane);
  const std::string deed = text("fails the assertion `", reader.string(reader.argument(0)), "`");
  throw Stop{Error::assertion, warp.finding(Kind::assertion, deed, instruction.origin, lane)};
}

void trap(Warp& warp, const Instruction& instruction) {
  throw Stop{Error::launch_failed,
             warp.finding(Kind::trap, "aborts the kernel", instruction.origin, first_lane(warp.active))};
}

}  // namespace system_calls

void decode_system_call(Decoder& decoder, std::string_view name, const std::vector<Operand>& arguments) {
  const auto pointer = [&](size_t n) {
    decoder.require(n < arguments.size());
    decoder.modifiers.type = types::b64;
    const Slot value = decoder.temporary(types::b64);
    emit_load(decoder, value, decoder.address_of(arguments[n]));
    return value;
  };
  if (name == "vprintf") return decoder.emit(system_calls::print, {pointer(0), pointer(1)});
  if (name == "__assertfail") return decoder.emit(system_calls::fail_assertion, {pointer(0)});
  lack(text("the external function ", name), decoder.origin().line);
}

void decode_trap(Decoder& decoder) { decoder.emit(system_calls::trap, {}); }

}  // namespace sim
