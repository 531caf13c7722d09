"""The options that try, bisect and reduce share."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[
    Path, Argument(metavar="FILE", help="An ONNX model, a script, an issue's text, or an archive of one.")
]
Inputs = Annotated[
    Path | None,
    Option(metavar="PATH", help="The inputs, as .npz, .npy, .pb or a folder. Default: generated."),
]
Dims = Annotated[
    list[str] | None, Option("--dim", metavar="NAME=SIZE", help="The size to feed for a symbolic dimension.")
]
Rtol = Annotated[float | None, Option(metavar="X", help="Relative tolerance. Default: 1e-4.")]
Atol = Annotated[float | None, Option(metavar="X", help="Absolute tolerance. Default: 1e-5.")]
Packages = Annotated[
    list[str] | None, Option("--with", metavar="PACKAGE", help="A package that the script needs. May repeat.")
]
Static = Annotated[bool, Option("--static", help="Give TVM the sizes of symbolic dimensions.")]
