"""Earlier releases of tvm-matrix stored some caveats for failures that upstream's users do meet.

Those failures are TVM's, so builds and cells lose these caveats as they are read. The words are fixed: they
are in users' files.
"""

import re

# Installing upstream's wheel brings this numpy, CUDA toolkit or apache-tvm-ffi.
_WITH_THE_WHEELS_PACKAGES = re.compile(
    r"This build's numpy 2\.4 refuses a conversion that numpy 1 accepts\."
    r"|TVM defines hsinh only for CUDA before 12\.8,"
    r"|With apache-tvm-ffi \S+, saving a constant as JSON crashes\."
)
# Up to 0.10 TVM lacked the routine for this cast, which upstream added in its pull request 13395.
_FLOAT16_CAST = "Here a cast from float64 to float16 calls the system's libgcc 12,"
# These were built with LLVM 14, where upstream recommends 15 or later, so their caveat stands.
_WITH_TOO_OLD_AN_LLVM = ("0.22", "0.23")


def is_withdrawn(text: str, build: str | None) -> bool:
    if text.startswith(_FLOAT16_CAST):
        return build not in _WITH_TOO_OLD_AN_LLVM
    return _WITH_THE_WHEELS_PACKAGES.match(text) is not None
