#include "base/settings.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace sim {
namespace {

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(text("TVM_MATRIX_SIM_", name).c_str());
  return value && *value ? value : otherwise;
}

s64 whole_setting(const char* name, const char* otherwise) {
  return std::strtoll(setting(name, otherwise).c_str(), nullptr, 10);
}

}  // namespace

Settings read_settings() {
  return {
      .reports = setting("REPORTS", ""),
      .seconds = std::strtod(setting("SECONDS", "0").c_str(), nullptr),
      .approximate = int(std::clamp<s64>(whole_setting("APPROXIMATE", "0"), -1, 1)),
      .poison = u8(whole_setting("POISON", "255")),
      .reverse = setting("ORDER", "") == "reverse",
      .has_device = whole_setting("DEVICES", "1") > 0,
      .memory = u64(whole_setting("MEMORY", "8589934592")),
      .driver_version = int(whole_setting("DRIVER", "13000")),
      .capability = int(whole_setting("CAPABILITY", "80")),
      .name = setting("NAME", "tvm-matrix simulator"),
  };
}

}  // namespace sim
