"""Keeps cases off the network and out of the user's home, and their processes within our reach."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import os
import platform
import resource
import signal
import socket
import struct
import tempfile
from pathlib import Path

from .processes import answer_of_fork

_libc = ctypes.CDLL(None, use_errno=True)

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 22, 36, 38
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_SOCKET_SYSCALL = {"x86_64": 41, "aarch64": 198}
_MAX_FILE_BYTES = 4 * 2**30


def enter(scratch: str) -> str:
    """Isolate the probe. Returns how cases are kept off the network."""
    os.environ.update(
        TOPHUB_LOCATION="NONE",
        # A child forked after a thread pool has started hangs in its first parallel kernel.
        TVM_NUM_THREADS="1",
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
        MKL_NUM_THREADS="1",
    )
    move_home(os.path.join(scratch, "home"))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Orphans of a cell become our children, so that we can find and end them.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    if [name for _, name in socket.if_nameindex()] == ["lo"]:
        return "loopback only"
    # A fork tries first, since some systems allow a user namespace but nothing inside, and no way back out.
    return _enter_namespace() if answer_of_fork(_enter_namespace) else "seccomp"


def move_home(folder: str) -> None:
    os.makedirs(folder)
    os.chdir(folder)
    os.environ.update(HOME=folder, TMPDIR=folder)
    tempfile.tempdir = None


def confine_cell(folder: str, deny_sockets: bool) -> None:
    os.setpgid(0, 0)
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    with contextlib.suppress(ValueError):  # the limit is lower already
        resource.setrlimit(resource.RLIMIT_FSIZE, (_MAX_FILE_BYTES, _MAX_FILE_BYTES))
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    move_home(folder)
    if deny_sockets:
        _deny_internet_sockets()


def _enter_namespace() -> str:
    user, group = os.getuid(), os.getgid()
    if _libc.unshare(_CLONE_NEWNET):
        _check(_libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNET))
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    return "namespace"


def _deny_internet_sockets() -> None:
    load, jump_if_equal, finish = 0x20, 0x15, 0x06
    syscall_number, first_argument = 0, 16
    allow, fail = 0x7FFF0000, 0x00050000 | errno.ENETUNREACH
    steps = [
        (load, 0, 0, syscall_number),
        (jump_if_equal, 0, 4, _SOCKET_SYSCALL[platform.machine()]),
        (load, 0, 0, first_argument),
        (jump_if_equal, 1, 0, socket.AF_INET),
        (jump_if_equal, 0, 1, socket.AF_INET6),
        (finish, 0, 0, fail),
        (finish, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    _check(_prctl(_PR_SET_NO_NEW_PRIVS, 1))
    _check(_prctl(_PR_SET_SECCOMP, 2, ctypes.addressof(program)))


def _prctl(option: int, first: int, second: int = 0) -> int:
    return int(_libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))))


def _check(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
