#include "base/finding.h"

#include "base/text.h"

namespace sim {
namespace {

constexpr const char* kind_names[] = {
    "launch-limit", "impossible-size", "out-of-bounds",      "misaligned",       "invalid-copy",
    "trap",         "assertion",       "unsupported",        "too-slow",         "out-of-memory",
    "race",         "warp-race",       "uninitialised-read", "division-by-zero", "divergent-sync",
    "absent-lane",  "approximate",     "large-angle",
};

const char* category_of(Kind kind) {
  if (kind < Kind::unsupported) return "fault";
  return kind < Kind::race ? "limit" : "note";
}

std::string subject_of(const Finding& finding) {
  if (finding.thread && finding.block) {
    return text("In kernel ", finding.kernel, ", thread ", *finding.thread, " of block ", *finding.block);
  }
  return finding.kernel.empty() ? "The program" : text("Kernel ", finding.kernel);
}

std::string sentence_of(const Finding& finding) {
  std::string sentence = text(subject_of(finding), " ", finding.deed);
  if (finding.line) {
    sentence += text(" (", finding.instruction, finding.instruction.empty() ? "" : " at ", "PTX line ",
                     finding.line, ")");
  }
  return sentence + ".";
}

std::string json_list(Dim3 index) { return text("[", index.x, ", ", index.y, ", ", index.z, "]"); }

}  // namespace

std::string json_string(const std::string& value) {
  std::string quoted = "\"";
  for (char c : value) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c >= ' ' && c <= '~' ? c : '?';
  }
  return quoted + '"';
}

std::string Finding::json() const {
  std::string fields =
      text(R"("category": ")", category_of(kind), R"(", "kind": ")", kind_names[u8(kind)], R"(", "kernel": )",
           json_string(kernel), R"(, "message": )", json_string(sentence_of(*this)));
  if (!instruction.empty()) fields += text(R"(, "instruction": )", json_string(instruction));
  if (line) fields += text(R"(, "line": )", line);
  if (block) fields += text(R"(, "block": )", json_list(*block));
  if (thread) fields += text(R"(, "thread": )", json_list(*thread));
  if (access) {
    fields += text(R"(, "access": {"space": ")", access->space, R"(", "name": )", json_string(access->name),
                   R"(, "offset": )", access->offset, R"(, "bytes": )", access->bytes, R"(, "size": )",
                   access->size, "}");
  }
  return text("{", fields, "}");
}

void stop(Error error, Kind kind, const std::string& deed) { throw Stop{error, {kind, deed}}; }

void lack(const std::string& what, u32 line) {
  throw Stop{
      Error::not_supported,
      {.kind = Kind::unsupported, .deed = text("uses ", what, ", which the simulator lacks"), .line = line}};
}

}  // namespace sim
