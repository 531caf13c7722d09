"""Solves or installs conda packages in a process of its own, because py-rattler aborts at exit."""

import asyncio
import json
import os
import sys
from pathlib import Path
from typing import Any

import rattler

# The oldest system on which the packages must work, so that a lock does not depend on who made it.
_SYSTEM = {"__glibc": "2.28", "__linux": "4.18", "__unix": "0"}


async def solve(channels: list[str], specs: list[str], cache: str) -> list[dict[str, Any]]:
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in _SYSTEM.items()
    ]
    packages = await rattler.solve(
        channels,
        specs,
        gateway=rattler.Gateway(cache_dir=Path(cache)),
        platforms=["linux-64", "noarch"],
        virtual_packages=system,
    )
    bases = [await locate(channel) for channel in channels]
    return [
        {
            "name": package.name.normalized,
            "channel": next((n for n, base in enumerate(bases) if package.url.startswith(base)), 0),
            "file": f"{package.subdir}/{package.file_name}",
            "sha256": (package.sha256 or b"").hex(),
            "size": package.size or 0,
        }
        for package in packages
    ]


async def locate(channel: str) -> str:
    return rattler.Channel(channel).base_url


async def install(files: list[str], prefix: str, final_prefix: str, cache: str) -> None:
    await rattler.install(
        [await rattler.RepoDataRecord.from_package_archive(file) for file in files],
        prefix,
        cache_dir=Path(cache),
        platform=rattler.Subdir("linux-64"),
        alternative_target_prefix=final_prefix,
        show_progress=False,
    )


def main() -> None:
    try:
        job = globals()[sys.argv[1]]
        print(json.dumps(asyncio.run(job(**json.load(sys.stdin)))), flush=True)
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
