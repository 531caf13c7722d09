// The API of modules and their kernels: loading and launching.
#include "base/text.h"
#include "decode/module.h"
#include "driver/api.h"
#include "driver/device.h"
#include "driver/limits.h"

namespace sim {

struct Kernel {
  Program program;
  u64 dynamic_shared_allowed;
};

struct LoadedModule {
  Module module;
  std::map<const Function*, Kernel> kernels;  // decoded on first use
};

namespace {

constexpr int max_dynamic_shared_attribute = 8;

// Puts the kernel's name on whatever stops `action`.
void on_behalf_of(std::string_view kernel, const std::function<void()>& action) {
  try {
    action();
  } catch (Stop& stop) {
    stop.finding.kernel = kernel;
    throw;
  }
}

void check_image(std::string_view image) {
  if (image.starts_with("\177ELF") || image.starts_with("\x50\xed\x55\xba"))
    lack("a cubin or fatbin module rather than PTX");
}

// A fault shows at the next call, since a card's launch returns before its kernel runs.
void run_kernel(Device& device, const Program& program, const LaunchShape& shape, void** arguments) {
  Report& report = device.report;
  report.launches += 1;
  report.running = program.name;
  report.save(device.settings.reports);
  try {
    on_behalf_of(program.name,
                 [&] { Launch(program, shape, device.memory, device.settings, report).run(arguments); });
  } catch (const Stop& stop) {
    report.add(stop.finding);
    device.sticky = stop.error;
  }
  report.running.clear();
  report.save(device.settings.reports);
}

}  // namespace

Error cuModuleLoadData(LoadedModule** module, const char* image) {
  return use_device([&](Device& device) {
    if (!image) return Error::invalid_value;
    check_image(image);
    std::unique_ptr<LoadedModule> loaded(new LoadedModule{{image, device.memory}, {}});
    const int target = loaded->module.syntax().target;
    if (target > device.settings.capability) {
      stop(
          Error::invalid_ptx, Kind::unsupported,
          text("loads PTX for sm_", target, ", and the simulated device is sm_", device.settings.capability));
    }
    *module = loaded.release();
    return Error::none;
  });
}

Error cuModuleUnload(LoadedModule* module) {
  return query_device([&](Device& /*device*/) {
    delete module;
    return Error::none;
  });
}

Error cuModuleGetFunction(Kernel** kernel, LoadedModule* module, const char* name) {
  return use_device([&](Device& /*device*/) {
    if (!module) return Error::invalid_handle;
    const Function* function = module->module.syntax().find_function(name);
    if (!function || !function->is_kernel) return Error::not_found;
    if (!module->kernels.contains(function)) {
      on_behalf_of(name, [&] {
        Program program = decode_kernel(module->module, *function);
        check_program(program);
        const u64 allowed = default_shared_bytes - program.shared_bytes;
        module->kernels.emplace(function, Kernel{std::move(program), allowed});
      });
    }
    *kernel = &module->kernels.find(function)->second;
    return Error::none;
  });
}

Error cuModuleGetGlobal_v2(u64* address, size_t* bytes, LoadedModule* module, const char* name) {
  return use_device([&](Device& /*device*/) {
    if (!module) return Error::invalid_handle;
    const Declaration* variable = module->module.syntax().find_variable(name);
    if (!variable || (variable->space != Space::global && variable->space != Space::constant))
      return Error::not_found;
    const Region& region = module->module.global(*variable);
    if (address) *address = region.address;
    if (bytes) *bytes = region.size;
    return Error::none;
  });
}

// The other attributes are hints about caches and clusters.
Error cuFuncSetAttribute(Kernel* kernel, int attribute, int value) {
  return use_device([&](Device& device) {
    if (!kernel) return Error::invalid_handle;
    if (attribute != max_dynamic_shared_attribute) return Error::none;
    const u64 limit = most_shared_bytes(device.settings.capability) - kernel->program.shared_bytes;
    if (u64(value) > limit) {
      const std::string deed =
          text("asks for ", value, " bytes of dynamic shared memory, and the limit is ", limit);
      throw Stop{Error::invalid_value, {Kind::launch_limit, deed, kernel->program.name}};
    }
    kernel->dynamic_shared_allowed = value;
    return Error::none;
  });
}

Error cuLaunchKernelEx(const LaunchConfig* config, Kernel* kernel, void** arguments, void** extra) {
  return use_device([&](Device& device) {
    if (!kernel) return Error::invalid_handle;
    const LaunchShape shape{config->grid, config->block, config->dynamic_shared_bytes};
    on_behalf_of(kernel->program.name, [&] {
      if (config->attribute_count) lack("launch attributes");
      if (extra) lack("arguments packed into one buffer");
      check_launch(kernel->program, shape, kernel->dynamic_shared_allowed);
    });
    if (kernel->program.parameter_count && !arguments) return Error::invalid_value;
    run_kernel(device, kernel->program, shape, arguments);
    return Error::none;
  });
}

Error cuLaunchKernel(Kernel* kernel, u32 grid_x, u32 grid_y, u32 grid_z, u32 block_x, u32 block_y,
                     u32 block_z, u32 dynamic_shared_bytes, Stream stream, void** arguments, void** extra) {
  const LaunchConfig config{
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, dynamic_shared_bytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, kernel, arguments, extra);
}

}  // namespace sim
