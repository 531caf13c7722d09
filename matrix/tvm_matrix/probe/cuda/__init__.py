"""CUDA's libraries, card and compiler, and the simulator. Importing this does not import TVM."""

from .card import find_gpu as find_gpu
from .kernels import cubin_bytes as cubin_bytes
from .libraries import prepare_libraries as prepare_libraries
from .support import whats_missing as whats_missing
