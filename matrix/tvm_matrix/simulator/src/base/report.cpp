#include "base/report.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>

#include "base/text.h"

namespace sim {
namespace {

double read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return double(now.tv_sec) + double(now.tv_nsec) * 1e-9;
}

// Whole microseconds, because the decimal point of a printed double depends on the locale.
std::string json_seconds(double seconds) { return text(s64(seconds * 1e6), "e-6"); }

}  // namespace

Times Times::now() { return {read_clock(CLOCK_MONOTONIC), read_clock(CLOCK_THREAD_CPUTIME_ID)}; }

void Report::add(const Finding& finding) {
  for (const Finding& known : findings) {
    if (known.kind == finding.kind && known.kernel == finding.kernel) return;
  }
  findings.push_back(finding);
}

std::string Report::json() const {
  std::string list;
  for (const Finding& finding : findings) list += text(list.empty() ? "" : ", ", finding.json());
  return text(R"({"launches": )", launches, R"(, "instructions": )", instructions, R"(, "seconds": )",
              json_seconds(spent.wall), R"(, "cpu_seconds": )", json_seconds(spent.cpu), R"(, "running": )",
              running.empty() ? "null" : json_string(running), R"(, "findings": [)", list, "]}");
}

void Report::save(const std::string& folder) const {
  if (folder.empty()) return;
  const std::string path = text(folder, "/", getpid(), ".json");
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
  if (file < 0) return std::perror(path.c_str());
  // One write that covers the old text, so that a kill at any moment leaves whole JSON.
  std::string content = json();
  const off_t old_size = lseek(file, 0, SEEK_END);
  if (old_size > off_t(content.size())) content.resize(old_size, ' ');
  if (pwrite(file, content.data(), content.size(), 0) < 0) std::perror(path.c_str());
  close(file);
}

}  // namespace sim
