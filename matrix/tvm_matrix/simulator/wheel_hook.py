"""Has Hatch compile the simulator as the project is installed. If that fails, the rest still installs."""

import platform
import runpy
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Importing the package would need all of its dependencies.
build = runpy.run_path(str(Path(__file__).with_name("build.py")))


class SimulatorHook(BuildHookInterface):  # type: ignore[misc]
    def dependencies(self) -> list[str]:
        has_zig = sys.platform in ("linux", "darwin") and platform.machine() in ("x86_64", "aarch64", "arm64")
        return (
            [f"ziglang=={build['ZIG_VERSION']}"] if has_zig and not build["cached_folder"]().is_dir() else []
        )

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        try:
            folder = build["build_cached"]()
        except build["Unavailable"] as reason:
            self.app.display_warning(f"{reason}\nEverything but the target cuda-sim will work.")
            return
        # The libraries run where TVM does, which may be a container, so the wheel suits any platform.
        if version != "editable":
            build_data["force_include"][str(folder)] = (
                f"tvm_matrix/simulator/{build['PACKAGED'].name}/{folder.name}"
            )
