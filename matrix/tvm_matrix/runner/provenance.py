"""Describes a build from what its probe reported."""

import re

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tvm_matrix.catalog.builds import Build, catalog
from tvm_matrix.errors import Broken
from tvm_matrix.model import BuildInfo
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
    return build.info().model_copy(update=update)


def _third_party(found: Installation) -> Build | None:
    """Returns the catalog's third-party build whose TVM package this installation has."""
    for known in catalog().values():
        if known.kind == "third-party" and known.wheels:
            package = Requirement(known.wheels[0])
            installed = found.packages.get(canonicalize_name(package.name))
            if installed and installed in package.specifier:
                return known
    return None
