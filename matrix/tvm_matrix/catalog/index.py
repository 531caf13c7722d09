"""Asks the package index through uv, with the user's settings for uv and for pip."""

import configparser
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs
from uv import find_uv_bin

from tvm_matrix.catalog.builds import OFFICIAL_PACKAGE, BuildTable
from tvm_matrix.errors import Broken

PLATFORM = "x86_64-manylinux_2_36"
_NEWEST_PYTHON = "3.13"
_UV_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL")
_PIP_TO_UV = {
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


def redact(text: str) -> str:
    """Returns the text without the passwords and tokens that URLs can hold."""
    text = re.sub(r"(?<=://)[^/\s]+@", "***@", text)
    return re.sub(r"(://[^/\s]+/t/)[^/\s]+|(://[^\s?]+\?)[^\s'\"`)]+", r"\1\2***", text)


def pip_settings() -> dict[str, str]:
    """Returns what pip would read from its files and variables, the later overriding the earlier."""
    chosen = os.environ.get("PIP_CONFIG_FILE")
    files: list[str | Path] = [
        "/etc/xdg/pip/pip.conf",
        "/etc/pip.conf",
        os.path.expanduser("~/.pip/pip.conf"),
        platformdirs.user_config_path("pip") / "pip.conf",
        Path(sys.prefix, "pip.conf"),
        *([chosen] if chosen else []),
    ]
    parser = configparser.RawConfigParser()
    try:
        parser.read([] if chosen == os.devnull else files, encoding="utf-8")
    except (configparser.Error, UnicodeDecodeError) as error:
        raise Broken(f"pip's configuration cannot be read: {redact(str(error))}") from None
    found = [item for name in ("global", "install") if name in parser for item in parser[name].items()]
    found += [(name[4:], value) for name, value in os.environ.items() if name.startswith("PIP_")]
    return {name.lower().replace("_", "-"): " ".join(value.split()) for name, value in found if value}


def uv_environment(build: BuildTable | None = None) -> dict[str, str]:
    """Indexes go in variables, because any user of the machine can read a password in an argument."""
    pip = pip_settings()
    env = {variable: pip[name] for name, variable in _PIP_TO_UV.items() if name in pip}
    if "index-url" in pip and not any(map(os.environ.get, _UV_INDEX_VARIABLES)):
        env["UV_DEFAULT_INDEX"] = pip["index-url"]
    if "extra-index-url" in pip or (build and build.index):
        # As pip does: a package may come from any of the indexes.
        env["UV_INDEX_STRATEGY"] = "unsafe-best-match"
    env |= os.environ
    # pip passes over a folder that is not there, where uv would stop.
    places = [os.path.expanduser(link) for link in pip.get("find-links", "").split()]
    links = [os.path.abspath(link) for link in places if os.path.isdir(link)]
    links += [link for link in places if "://" in link]
    links += [*(build.find_links if build else ()), env.get("UV_FIND_LINKS", "")]
    if any(links):
        env["UV_FIND_LINKS"] = ",".join(filter(None, links))
    if build and build.index:
        env["UV_INDEX"] = f"{build.index} {env.get('UV_INDEX', '')}".strip()
    return env


def uv_pip(action: str) -> list[str]:
    no_index = pip_settings().get("no-index", "").lower() in ("1", "true", "yes", "on")
    return [
        find_uv_bin(),
        "--quiet",
        "pip",
        action,
        "--only-binary=:all:",
        *(["--no-index"] if no_index else []),
    ]


def compile_requirements(
    requirements: Sequence[str], python: str, options: Sequence[str], env: dict[str, str]
) -> subprocess.CompletedProcess[str]:
    command = [*uv_pip("compile"), "-", f"--python={sys.executable}", "--no-header", *options]
    command += [f"--python-version={python}", f"--python-platform={PLATFORM}"]
    # It runs from the root, so that no project in the user's folder configures uv.
    return subprocess.run(
        command, input="\n".join(requirements), cwd="/", env=env, capture_output=True, text=True
    )


def newest_official(specifier: str, candidates: bool) -> str | None:
    """Returns the newest official version that matches. Raises Broken if the index does not answer."""
    options = ["--no-deps", "--no-annotate", f"--prerelease={'allow' if candidates else 'disallow'}"]
    env = {"UV_HTTP_RETRIES": "1", "UV_HTTP_TIMEOUT": "15", **uv_environment()}
    done = compile_requirements([OFFICIAL_PACKAGE + specifier], _NEWEST_PYTHON, options, env)
    if found := re.search(r"==(\S+)", done.stdout):
        return found[1]
    # An index that refuses our credentials also leaves uv with no solution.
    if "No solution found" in done.stderr and not re.search(r"\b40[13]\b", done.stderr):
        return None
    raise Broken(f"The package index did not answer:\n{redact(done.stderr.strip())}")


def official_versions() -> list[str]:
    """Returns every official version on the index, candidates included, oldest first."""
    versions: list[str] = []
    while found := newest_official(",".join(f"!={version}" for version in versions), candidates=True):
        versions.insert(0, found)
    return versions
