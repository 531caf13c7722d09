"""Each planted fault is caught and described, and the same kernel without it is not."""

import numpy as np
import pytest

from tests.simulator.device import OUTPUT_OWN, kernel

ZEROS = np.zeros(64, "u4")
SHARED = ".shared .align 4 .b8 tile[256]; .shared .align 4 .b8 other[256];"
OWN_WORD = "mad.wide.u32 %at, %id, 4, %a;"
OWN_CELL = "mov.u32 %r1, tile; mad.lo.u32 %r2, %id, 4, %r1;"


@pytest.mark.parametrize(
    ("body", "thread", "access"),
    [
        (f"{OWN_WORD} ld.global.u32 %r0, [%at+4];", 63, ("global", "argument 0", 256, 4, 256)),
        (f"{OWN_WORD} st.global.u32 [%at+-4], %id;", 0, ("global", "argument 0", -4, 4, 256)),
        (f"{OWN_WORD} atom.add.u32 %r0, [%at+96], 1;", 40, ("global", "argument 0", 256, 4, 256)),
        ("ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%b];", 0, ("global", "argument 1", 0, 16, 12)),
        (
            f"{OWN_CELL} st.shared.u32 [other], 0; st.shared.u32 [%r2+4], %id;",
            63,
            ("shared", "tile", 256, 4, 256),
        ),
        (".local .b8 own[8]; st.local.u8 [own+8], %h0;", 0, ("local", "own", 8, 1, 8)),
        ("ld.global.u32 %r0, [%c+8];", 0, ("global", "", 8, 4, 0)),
    ],
    ids=["past the end", "before the start", "atomic", "vector", "shared", "local", "null"],
)
def test_an_access_out_of_bounds(device, body, thread, access):
    outcome = device.run(kernel(body, SHARED), ZEROS, ZEROS[:3], block=64)
    assert outcome.error == "CUDA_ERROR_ILLEGAL_ADDRESS"
    finding = outcome.finding
    assert (finding["category"], finding["kind"], finding["kernel"]) == ("fault", "out-of-bounds", "subject")
    assert (finding["thread"], tuple(finding["access"].values())) == ([thread, 0, 0], access)


def test_the_sentence_names_the_kernel_the_thread_and_the_access(device):
    ptx = kernel(f"{OWN_WORD} ld.global.nc.f32 %r0, [%at];")
    line = next(n for n, text in enumerate(ptx.splitlines(), start=1) if ".nc" in text)
    assert device.run(ptx, ZEROS, grid=3, block=30).finding["message"] == (
        "In kernel subject, thread (4, 0, 0) of block (2, 0, 0) reads 4 bytes at offset 256 of argument 0 "
        f"(256 bytes of global memory), which is out of bounds (ld.global.nc.f32 at PTX line {line})."
    )


def test_a_kernel_cannot_reach_the_hosts_memory(device):
    outcome = device.run(kernel(f"mov.u64 %at, {ZEROS.ctypes.data}; st.u32 [%at], 1;"))
    assert outcome.kinds == {"out-of-bounds"}
    assert not ZEROS.any()


@pytest.mark.parametrize("body", ["ld.global.u32 %r0, [%a+2];", "st.global.v2.u32 [%a+4], {%id, %id};"])
def test_a_misaligned_access(device, body):
    outcome = device.run(kernel(body), ZEROS)
    assert (outcome.error, outcome.kinds) == ("CUDA_ERROR_MISALIGNED_ADDRESS", {"misaligned"})


@pytest.mark.parametrize(
    ("allowed", "refused"),
    [
        ({"grid": (1, 65535)}, {"grid": (1, 65536)}),
        ({"grid": 1}, {"grid": 0}),
        ({"block": (32, 32)}, {"block": (32, 33)}),
        ({"block": (1, 1, 64)}, {"block": (1, 1, 65)}),
        ({"shared": 49152}, {"shared": 49153}),
        ({"shared": 166912, "allow_shared": 166912}, {"allow_shared": 166913}),
    ],
)
def test_the_limits_of_a_launch(device, allowed, refused):
    assert not device.run(kernel(""), **allowed).error
    outcome = device.run(kernel(""), **refused)
    assert outcome.error == "CUDA_ERROR_INVALID_VALUE"
    assert [outcome.finding[key] for key in ("category", "kind", "kernel")] == [
        "fault",
        "launch-limit",
        "subject",
    ]


def test_a_kernels_own_limits(device):
    assert device.run(kernel("", tuning=".maxntid 64, 1, 1"), block=65).kinds == {"launch-limit"}
    outcome = device.run(kernel("st.shared.u8 [big], %h0;", ".shared .b8 big[49153];"))
    assert (outcome.error, outcome.kinds) == ("CUDA_ERROR_INVALID_PTX", {"launch-limit"})


def test_trap_and_assert(device):
    outcome = device.run(kernel("setp.eq.u32 %p0, %id, 3; @%p0 trap;"), block=8)
    assert (outcome.error, outcome.finding["thread"]) == ("CUDA_ERROR_LAUNCH_FAILED", [3, 0, 0])
    outside = ".global .b8 claim[] = {110, 32, 60, 32, 52, 0}; .extern .func __assertfail(.param .b64 text);"
    body = ".param .b64 first; mov.u64 %l0, claim; st.param.b64 [first], %l0; call __assertfail, (first);"
    outcome = device.run(kernel(body, outside))
    assert outcome.error == "CUDA_ERROR_ASSERT"
    assert "fails the assertion `n < 4`" in outcome.finding["message"]


@pytest.mark.parametrize(
    ("partner", "kind", "cure"), [(32, "race", "bar.sync 0;"), (1, "warp-race", "bar.warp.sync -1;")]
)
@pytest.mark.parametrize("order", ["forward", "reverse"])
@pytest.mark.parametrize("write_first", [True, False])
def test_a_missing_barrier(device, setting, partner, kind, cure, order, write_first):
    setting("ORDER", order)
    start = f"{OWN_CELL} st.shared.u32 [%r2], 99; bar.sync 0; xor.b32 %r3, %r2, {4 * partner};"
    write, read = "st.shared.u32 [%r2], %id;", "ld.shared.u32 %r0, [%r3];"
    first, second = (write, read) if write_first else (read, write)
    outcome = device.run(kernel(start + first + second, SHARED), block=64)
    assert (outcome.error, outcome.finding["category"], outcome.finding["kind"]) == ("", "note", kind)
    assert outcome.finding["access"]["name"] == "tile"
    assert not device.run(kernel(start + first + cure + second, SHARED), block=64).kinds


def test_one_warp_reads_what_a_later_one_only_writes(device):
    body = f"""{OWN_CELL} st.shared.u32 [%r2], 99; bar.sync 0;
        setp.eq.u32 %p0, %id, 0; @%p0 ld.shared.u32 %r0, [tile];
        setp.eq.u32 %p0, %id, 40; @%p0 st.shared.u32 [tile], 1;"""
    assert device.run(kernel(body, SHARED), block=64).kinds == {"race"}


def test_blocks_that_update_one_place_race_and_their_order_matters(device, setting):
    ptx = kernel(
        "ld.global.u32 %r0, [%a]; bar.sync 0; mad.lo.u32 %r0, %r0, 10, %id; st.global.u32 [%a], %r0;"
    )
    outcome = device.run(ptx, ZEROS, grid=3)
    assert "in a race with another block" in outcome.finding["message"]
    setting("ORDER", "reverse")
    assert (outcome.buffers[0][0], device.run(ptx, ZEROS, grid=3).buffers[0][0]) == (12, 210)


def test_storing_one_value_or_neighbouring_bytes_is_no_race(device):
    assert not device.run(kernel("st.global.u32 [%a], 7;"), 1, grid=2, block=64).kinds
    body = "ld.global.u32 %r0, [%a+252]; cvt.u64.u32 %l0, %id; add.u64 %at, %a, %l0; st.global.u8 [%at], %id;"
    assert not device.run(kernel(body), ZEROS, grid=9, block=7).kinds


@pytest.mark.parametrize("poison", [255, 0x41])
@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("ld.global.nc.u32 %r0, [%b];", {"uninitialised-read"}),
        ("ld.shared.u32 %r0, [tile]; st.shared.u32 [tile], 1;", {"uninitialised-read"}),
        (".local .b32 own; ld.local.u32 %r0, [own]; st.local.u32 [own], 1;", set()),
        ("div.s32 %r0, 5, 0;", {"division-by-zero"}),
        ("shfl.sync.idx.b32 %r0, %id, 9, 31, 1;", {"absent-lane"}),
    ],
)
def test_what_has_no_value_is_poison(device, setting, poison, body, kinds):
    setting("POISON", poison)
    outcome = device.run(kernel(body + OUTPUT_OWN, SHARED), 2, 1, grid=2)
    assert outcome.buffers[0].tobytes() == bytes([poison] * 8)
    assert outcome.kinds == kinds


def test_shared_memory_that_only_an_earlier_block_wrote_is_uninitialised(device):
    body = (
        "setp.eq.u32 %p0, %ctaid.x, 0; @%p0 st.shared.u32 [tile], 1; bar.sync 0; ld.shared.u32 %r0, [tile];"
    )
    assert device.run(kernel(body, SHARED), grid=2).finding["block"] == [1, 0, 0]


@pytest.mark.parametrize(
    "body",
    [
        "@%p0 bar.sync 0; @!%p0 bar.sync 0;",
        "@%p0 shfl.sync.idx.b32 %r0, %id, 1, 31, -1; add.u32 %r0, %r0, 1;",
    ],
)
def test_synchronising_on_different_paths(device, body):
    assert device.run(kernel(f"setp.lt.u32 %p0, %id, 9; {body}"), block=32).kinds == {"divergent-sync"}


@pytest.mark.parametrize(
    ("body", "outside", "named"),
    [
        ("wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r0}, [%a], 16;", "", "wmma.load.a"),
        ("add.novel.u32 %r0, %r1, %r2;", "", "add.novel.u32"),
        ("mov.u32 %r0, %clock;", "", "%clock"),
        ("call malloc;", ".extern .func malloc;", "malloc"),
        ("call again;", ".func again() { call again; }", "recursive"),
        ("add.u32 %r0 %r1;", "", "expected ';'"),
    ],
)
def test_what_the_simulator_lacks_is_its_own_limit(device, body, outside, named):
    outcome = device.run(kernel(body, outside))
    assert outcome.error
    assert (outcome.finding["category"], outcome.finding["kind"]) == ("limit", "unsupported")
    assert named in outcome.finding["message"]


def test_a_cubin_is_a_limit(device):
    assert "cubin" in device.run("\x7fELF\x02").finding["message"]


def test_an_endless_kernel_runs_out_of_time(device, setting):
    setting("SECONDS", 0.05)
    outcome = device.run(kernel("forever: bra forever;"))
    assert outcome.error == "CUDA_ERROR_LAUNCH_TIMEOUT"
    assert [outcome.finding[key] for key in ("category", "kind", "kernel")] == [
        "limit",
        "too-slow",
        "subject",
    ]
    assert outcome.report["cpu_seconds"] >= 0.05
    assert outcome.report["running"] is None
