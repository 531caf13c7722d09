"""Fills new memory, so that a kernel that never writes its output cannot pass by luck."""

from __future__ import annotations

import tvm

from .stopwatch import set_allocator

# With this option of glibc, every byte of a new allocation is 0x7b: a large number in every dtype.
_M_PERTURB, _COMPLEMENT_OF_FILL = -6, 0x84
_EMPTY_POOLS = "vm.builtin.memory_manager.clear"


def can_empty_pools() -> bool:
    return bool(tvm.get_global_func(_EMPTY_POOLS, True))


def empty_pools() -> None:
    """TVM's virtual machines hand out again what an earlier run gave back."""
    if can_empty_pools():
        tvm.get_global_func(_EMPTY_POOLS)()


def start() -> bool:
    """Fill every new allocation from now on. Returns False where the C library cannot."""
    empty_pools()
    return set_allocator(_M_PERTURB, _COMPLEMENT_OF_FILL)
