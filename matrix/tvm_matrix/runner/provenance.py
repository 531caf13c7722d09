"""Describes a build from what its probe reported."""

import re

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tvm_matrix.catalog.builds import Build, catalog
from tvm_matrix.errors import Broken
from tvm_matrix.model import BuildInfo, Caveat
from tvm_matrix.runner.probe_client import Installation


def describe_build(build: Build, found: Installation) -> BuildInfo:
    release = re.match(r"\d+\.\d+", found.version)
    update = {
        **found.model_dump(
            include={"version", "llvm", "python", "numpy", "onnx", "gpu", "driver", "cuda_compiler"}
        ),
        "release": build.release or (release.group() if release else None),
        "commit": build.commit or found.commit,
        "frontends": found.frontends,
        "pipeline": found.pipeline,
        "torch": found.packages.get("torch"),
        "ffi": found.packages.get("apache-tvm-ffi"),
        "isolation": found.network,
    }
    named_as_release = re.fullmatch(r"\d+\.\d+", build.id)
    if named_as_release and release and release.group() != build.id:
        raise Broken(f"This is TVM {found.version}, so it cannot stand for {build.id}. Give it another name.")
    if build.kind != "third-party" and (maker := _third_party(found)):
        if named_as_release:
            raise Broken(
                f"This is a third-party build, so it cannot stand for {build.id}. Name it {maker.id}."
            )
        update |= {
            "kind": maker.kind,
            "origin": f"{build.origin} of {maker.origin}",
            "caveats": maker.caveats,
        }
    info = build.info().model_copy(update=update)
    return info.model_copy(update={"caveats": info.caveats + _ffi_caveats(info)})


def _ffi_caveats(info: BuildInfo) -> tuple[Caveat, ...]:
    """A plain install of these releases picks an apache-tvm-ffi that came after them."""
    if info.release not in ("0.26", "0.27") or not info.ffi or Version(info.ffi) < Version("0.1.15.dev0"):
        return ()
    text = f"With apache-tvm-ffi {info.ffi}, saving a constant as JSON crashes. It works with 0.1.14.post0."
    return (Caveat(text=text, outcomes=("crash",), pattern="ToJSONGraph"),)


def _third_party(found: Installation) -> Build | None:
    """The catalog's third-party build whose TVM package this installation has."""
    for known in catalog().values():
        if known.kind == "third-party" and known.wheels:
            package = Requirement(known.wheels[0])
            installed = found.packages.get(canonicalize_name(package.name))
            if installed and installed in package.specifier:
                return known
    return None
