"""These types describe a build of TVM, as a run found it."""

import re
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from tvm_matrix.model.targets import TARGET_INFO, Target
from tvm_matrix.model.withdrawn_caveats import is_withdrawn
from tvm_matrix.model.words import BuildId, Frontend, Frozen, Outcome, Pattern


class Caveat(Frozen):
    """A fault of one build, which a user of upstream's release would not meet.

    It marks failing cells that match every field given.
    """

    text: str
    frontend: Frontend | None = None
    outcomes: tuple[Outcome, ...] = ()
    operators: tuple[str, ...] = ()
    pattern: Pattern | None = None


class Provenance(Frozen):
    """On which install a cell was measured, and when."""

    install: str | None = None
    measured: str | None = None


class BuildInfo(Frozen):
    id: BuildId
    version: str | None = None
    backend: str | None = None
    release: str | None = Field(None, description="The upstream release that this is, or derives from.")
    kind: Literal["official", "third-party", "user"] = "user"
    origin: str = ""
    status: Literal["ready", "not-run", "broken"] = "ready"
    detail: str = Field("", description="Why the build is not ready, and what to do.")
    frontends: tuple[Frontend, ...] = ()
    commit: str | None = None
    llvm: str | None = None
    python: str | None = None
    numpy: str | None = None
    onnx: str | None = None
    torch: str | None = None
    ffi: str | None = Field(None, description="The version of apache-tvm-ffi.")
    pipeline: dict[Frontend, str] = {}
    optimisation: str | None = None
    patched: bool | None = None
    gpu: str | None = None
    driver: str | None = None
    cuda_arch: str | None = None
    cuda_compiler: str | None = Field(None, description="NVRTC or nvcc, and its version.")
    simulated_arch: str | None = Field(None, description="What the simulated cells were compiled for.")
    caveats: tuple[Caveat, ...] = ()
    install: str | None = Field(None, description="Identifies the very install, by its content.")
    names: str | None = Field(None, description="The inventory of its Python names, if not that of its id.")
    location: str | None = Field(None, description="The interpreter of an attached install, or the image.")
    isolation: str | None = Field(None, description="How cases were kept off the network.")
    measured: str | None = Field(None, description="The date of the run.")
    recorded: bool = Field(False, description="Taken from published results, not run here.")

    @field_validator("caveats")
    @classmethod
    def _without_withdrawn(cls, caveats: tuple[Caveat, ...], info: ValidationInfo) -> tuple[Caveat, ...]:
        return tuple(one for one in caveats if not is_withdrawn(one.text, info.data.get("id")))

    @property
    def provenance(self) -> Provenance:
        return Provenance(install=self.install, measured=self.measured)

    @property
    def one_cuda_arch(self) -> str | None:
        """This is a value for --cuda-arch: the first one, since merged results may list several."""
        return _first_arch(self.cuda_arch)

    def cuda_arch_for(self, target: Target) -> str | None:
        """Returns --cuda-arch for one target. Simulated cells may come from a machine without the card."""
        simulated = TARGET_INFO[target].simulates and _first_arch(self.simulated_arch)
        return simulated or self.one_cuda_arch


def _first_arch(listed: str | None) -> str | None:
    found = re.match(r"sm_\d{2,3}[af]?", listed or "")
    return found.group() if found else None
