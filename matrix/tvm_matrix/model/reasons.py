"""A reason says, as data, why a cell ended as it did. Code reads it, and never the message."""

from typing import Literal, TypeAlias

from pydantic import Field

from tvm_matrix.model.words import Frozen

ReasonCode: TypeAlias = Literal[
    "time-limit",
    "memory-limit",
    "lost-shard",
    "old-package",  # the build's onnx or numpy is too old, which is no feature of TVM
    "no-oracle",  # it ran, and nothing can say what it should return
    "missing-name",  # the case uses a name, keyword or module of TVM that this release lacks
    "simulator-limit",  # the simulator lacks an instruction, the time or the memory
    "needs-cuda",  # a script looked for a CUDA device where it is shown none
    "missing-package",  # a script needs a package that was not asked for, or could not be had
    "missing-file",  # a script reads a file that did not come with it
    "old-form",  # a script spells a target or device, or unpacks a result, as this release does not
    "own-check",  # a script's assertion failed, although TVM's outputs match the oracle
    "skipped",  # pytest skipped a test, or it failed as it was marked to
    "unchecked",  # a script ran to the end, and nothing checked its results
]


class Reason(Frozen):
    code: ReasonCode
    limit: float | None = Field(None, description="The limit that was hit, in seconds or MiB.")
    name: str | None = Field(None, description="The dotted name that is missing, or that lacks `keyword`.")
    keyword: str | None = Field(None, description="The keyword argument that `name` does not take.")
