"""What a scan finds in a program, against the shipped inventories."""

import textwrap
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tvm_matrix.names.porting import port
from tvm_matrix.names.scan import scan_source
from tvm_matrix.names.shipped import releases

UPGRADE = Path(__file__).with_name("upgrade")


def scanned(source, release="0.27"):
    return scan_source(textwrap.dedent(source), releases()[release])


def names(source, release="0.27", guarded=False):
    return [one.name for one in scanned(source, release) if one.guarded == guarded and not one.doubtful]


def test_every_missing_name_of_a_relay_deployment_is_found_with_its_line():
    source = (UPGRADE / "deploy.txt").read_text()
    assert [(one.line, one.name) for one in scanned(source)] == [
        (2, "tvm.relay"),
        (2, "tvm.autotvm"),
        (2, "tvm.auto_scheduler"),
        (3, "tvm.contrib.graph_executor"),
        (4, "tvm.relay.var"),
        (5, "tvm.relay.build"),
        (5, "tvm.relay.nn.relu"),
        (5, '"llvm -mcpu=core-avx2"'),
        (6, "tvm.contrib.graph_executor.GraphModule"),
        (7, "tvm.nd.array"),
    ]
    assert scanned(source, "0.19") == []


def test_each_finding_has_what_to_write_instead():
    found = scanned((UPGRADE / "serve.txt").read_text())
    assert [tuple(one.replacement) for one in found] == [
        ("tvm.relax.VirtualMachine", "successor"),
        ("tvm.runtime.tensor", "renamed"),
        ('{"kind": "llvm", "mcpu": "core-avx2"}', "renamed"),
    ]


@pytest.mark.parametrize(
    "source",
    [
        "import tvm as t\nt.relax.Constant",
        "import tvm.relax as rx\nrx.Constant(1)",
        "from tvm import relax\nrx = relax\nrx.Constant",
        "from tvm.relax import Constant as C",
        "from tvm.relax import *\nConstant(1)",
        "def f():\n    return relax.Constant\nfrom tvm import relax",
        "def f():\n    from tvm import relax\n    return lambda: [relax.Constant for _ in 'ab']",
        "import tvm\nclass A(tvm.relax.Constant): ...",
        "import tvm\ndef f(x: tvm.relax.Constant): ...",
        "import tvm\ngetattr(tvm.relax, 'Constant')",
        "import importlib\nimportlib.import_module('tvm.relax').Constant",
        "import tvm\nf'{tvm.relax.Constant.__name__.upper()}'",
        "import tvm\nmatch 1:\n    case tvm.relax.Constant(): ...",
        "import tvm\nif hasattr(tvm, 'relax'):\n    tvm.relax.Constant",
        "try:\n    import tvm\nexcept ImportError:\n    tvm = None\ntvm.relax.Constant",
        "import tvm\ntry:\n    tvm.relax.Constant\nexcept ImportError:\n    pass",
        "import tvm\ntry:\n    tvm.relax.Constant\nexcept Exception:\n    raise SystemExit(1)",
        "import tvm\ntry:\n    def f(): tvm.relax.Constant\nexcept Exception:\n    pass",
        "import tvm\ntry:\n    tvm.nd\nexcept AttributeError:\n    tvm.relax.Constant",
        "import tvm\nx = tvm.relax.Constant" + " + 1" * 900,
    ],
)
def test_a_use_is_followed_through_imports_and_aliases(source):
    assert names(source) == ["tvm.relax.Constant"]


@pytest.mark.parametrize(
    "source",
    [
        "from tvm import relax\ndef f(relax): relax.Constant",
        "from tvm import target\ntarget = make()\ntarget.nothing",
        "from tvm import relax\n[relax.Constant for relax in things]",
        "from tvm import relax\nfrom torch import relax\nrelax.Constant",
        "from . import tvm\ntvm.nd",
        "import tvmx\ntvmx.nd",
        "from tvm.relax import *\nfrom other import *\nConstant(1)",
        "from tvm.relax import *\nown_function(len([]))",
        "import tvm\n'tvm.nd.array'  # tvm.nd.array",
        "import tvm\ngetattr(tvm, 'nd', None)",
        "import tvm\ntvm.__version__.split('.')",
        "import tvm\ntvm.relax._something_private",
        "import tvm\nvm = tvm.relax.VirtualMachine(1, 2)\nvm.module.anything()\nvm.set_in_init()",
        "import tvm\ntvm.relax.op.call_tir(**options)",
        "import tvm\nprint('llvm -mcpu=x')\ntvm.target.Target('llvm')",
        "import tvm, numpy as np\nnp.lib.struct_info, np.zeros(1).asnumpy",
        "import tvm\nclass A:\n    def __init__(self): self.buffer_map = 1\nA().buffer_map",
        "import tvm\nmod.get_global_var('f').name_hint, [gv.name_hint for gv in mod.functions]",
        "import tvm\ntvm.target.Target('llvm').max_num_threads, given.max_num_threads",
        "import tvm\ntvm.relax.analysis.well_formed(mod)",
        "import tvm\ntvm.relax.TensorType((2, 3), 'float32'), tvm.relax.Call(op, args, None)",
        "from tvm.script import tirx as T\n@T.prim_func\ndef f(): T.evaluate(0)",
        "import tvm\ntvm.get_global_func('mine.f'), 'relax.Var', 'default'",
        "try:\n    from tvm import sym\nexcept ImportError:\n    from tvm import arith as sym\nsym.Analyzer",
    ],
)
def test_what_only_looks_like_a_missing_name_is_left_alone(source):
    assert names(source) == []


@pytest.mark.parametrize(
    "source",
    [
        "try:\n    tvm.nd.array\nexcept AttributeError:\n    tvm.runtime.tensor",
        "try:\n    tvm.runtime.tensor\nexcept AttributeError:\n    tvm.nd.array",
        "try:\n    from tvm import nd\nexcept ImportError:\n    nd = None\ndef f(): nd.array",
        "try:\n    import tvm.relay\nexcept ImportError:\n    pass\nelse:\n    tvm.nd.array",
        "with contextlib.suppress(AttributeError):\n    tvm.nd.array",
        "if hasattr(tvm, 'nd'):\n    tvm.nd.array",
        "if not hasattr(tvm.runtime, 'tensor'):\n    tvm.nd.array",
        "make = tvm.runtime.tensor if hasattr(tvm.runtime, 'tensor') else tvm.nd.array",
        "make = getattr(tvm.runtime, 'tensor', None) or tvm.nd.array",
        "hasattr(tvm, 'nd') and tvm.nd.array",
        "OLD = hasattr(tvm, 'nd')\ndef f():\n    if OLD:\n        tvm.nd.array",
        "def f():\n    if not hasattr(tvm, 'nd'):\n        return\n    tvm.nd.array",
        "if tvm.__version__ < '0.22':\n    tvm.nd.array",
        "if TYPE_CHECKING:\n    tvm.nd.array",
        "tvm.nd = shim\ntvm.nd.array",
    ],
)
def test_a_guarded_use_is_told_from_the_others(source):
    source = f"import tvm\n{source}"
    assert names(source) == []
    assert "tvm.nd.array" in names(source, guarded=True)


def test_a_guard_ends_with_its_block():
    assert names("import tvm\ndef f():\n    if not hasattr(tvm, 'nd'): return\ntvm.nd.array") == [
        "tvm.nd.array"
    ]


def test_keywords_are_checked_also_on_the_replacement_and_in_tvmscript():
    source = """
        from tvm.script import relax as R, tir as T
        R.call_dps_packed("f", (), out_sinfo=1)
        T.exp(1, dtype="float32")
        T.block("b", no_realise=True)
    """
    found = [one for one in scanned(source) if one.kind == "keyword"]
    assert [(one.name, one.ever_existed) for one in found] == [
        ("tvm.script.relax.call_dps_packed(out_sinfo=)", True),
        ("tvm.script.tir.block(no_realise=)", False),
    ]
    assert found[0].replacement == ("tvm.script.relax.call_dps_packed(out_ty=)", "renamed")


def test_a_method_is_followed_through_its_instance():
    source = """
        from tvm import tir
        def f(given: tir.Schedule):
            made = tir.Schedule(1)
            made.get_loops(made.get_block("b"))
            given.get_block("b")
    """
    methods = [one for one in scanned(source) if one.use and one.use.form == "method"]
    assert [(one.line, one.replacement.name) for one in methods] == [
        (line, "tvm.s_tir.Schedule.get_sblock") for line in (5, 6)
    ]


def test_a_typo_is_not_a_removal():
    typo, removed = scanned("import tvm\ntvm.relax.BlockBuidler().emit\ntvm.arith")
    assert (typo.name, typo.ever_existed, typo.replacement) == ("tvm.relax.BlockBuidler", False, None)
    assert removed.ever_existed


def test_nothing_is_claimed_of_words_that_only_an_old_parser_knew():
    assert names("from tvm.script import tir as T\nT.grid, T.some_intrinsic", "0.9") == []


PIECES = [
    *(
        "import tvm",
        "from tvm import relay as x",
        "from tvm.relax import *",
        "x = tvm.nd",
        "x.y(z=1)",
        "del x",
    ),
    *(
        "x = x.a if hasattr(x, 'a') else x()",
        "tvm.tir = x",
        "x = getattr(x, 'q', None) or x",
        "x: x.T = 'llvm -a'",
    ),
    *(
        "try:\n {}\nexcept Exception:\n {}",
        "if x:\n {}\nelse:\n {}",
        "def x(y: x):\n {}\n {}",
        "class x(x):\n {}\n {}",
    ),
]


@given(
    st.lists(st.tuples(*[st.sampled_from(PIECES)] * 3), max_size=8), st.sampled_from(["0.7", "0.20", "0.27"])
)
def test_whatever_is_reported_is_missing_and_its_replacement_is_there(rows, release):
    source = "\n".join(one.format(*("pass" if "{" in two else two for two in inner)) for one, *inner in rows)
    build = releases()[release]
    for one in scan_source(source, build):
        if one.kind == "name":
            assert build.has(one.name) is False
            assert one.replacement is None or build.has(one.replacement.name)
    ported = port(source, build)
    assert port(ported, build) == ported


@pytest.mark.parametrize(
    ("source", "kind", "name", "replacement"),
    [
        ("f.buffer_map", "field", ".buffer_map", None),
        ("f.params[0].name_hint", "field", ".name_hint", ".name"),
        ("if isinstance(x, tvm.relax.Var): x.name_hint", "field", "tvm.relax.Var.name_hint", ".name"),
        ("tvm.tirx.PrimFunc(params, body, None, {}, attrs, None)", "argument", "tvm.tirx.PrimFunc", None),
        ("tvm.tirx.LetStmt(x, 1, body)", "argument", "tvm.tirx.LetStmt", None),
        ("class A(tvm.tirx.BufferRegion): ...", "class", "tvm.tirx.BufferRegion", "tvm.ir.TensorRegion"),
        (
            "PassContext(config={'tir.LoopPartition': {}})",
            "string",
            '"tir.LoopPartition"',
            '"s_tir.LoopPartition"',
        ),
        ("PassContext(config={'relay.FuseOps.max_depth': 1})", "string", '"relay.FuseOps.max_depth"', None),
        ("tvm.get_global_func('support.GetLibInfo')", "string", '"support.GetLibInfo"', None),
        ("tvm.tirx.Schedule", "name", "tvm.tirx.Schedule", "tvm.s_tir.Schedule"),
        (
            "class A(tvm.relax.PyExprVisitor):\n def visit_prim_value_(self): ...",
            "name",
            "tvm.relax.PyExprVisitor.visit_prim_value_",
            None,
        ),
    ],
)
def test_what_breaks_though_its_name_resolves(source, kind, name, replacement):
    (one,) = (one for one in scanned(f"import tvm\n{source}") if one.kind != "merged")
    assert (one.kind, one.name, one.counts) == (kind, name, True)
    assert (one.replacement and one.replacement.name) == replacement


def test_a_pipeline_is_looked_up_only_where_one_is_asked_for():
    older = releases()["0.27"]
    build = replace(older, registered={**older.registered, "pipeline": ["default"]})
    found = scan_source("import tvm\nprint('zero')\ntvm.compile(m, relax_pipeline='zero')", build)
    assert [(one.line, one.name) for one in found] == [(3, '"zero"')]


@pytest.mark.parametrize(
    "source",
    [
        "given.name_hint",
        "import mxnet\ngiven.asnumpy()",
        "targets = ['llvm -mcpu=x']",
        "tvm.relax.transform.LegalizeOps(None, True)",
        "text = f'@T.prim_func\\ndef {name}(): pass'",
    ],
)
def test_what_only_a_run_can_tell_is_a_doubt_and_is_not_rewritten(source):
    source = f"import tvm\n{source}"
    assert [one.doubtful for one in scanned(source)] == [True]
    assert port(source, releases()["0.27"]) == source


def test_a_target_is_no_longer_the_name_of_a_device():
    source = "import tvm\ntarget = 'llvm'\ntvm.device(target, 0)\ntvm.device('cuda')"
    assert names(source, "0.25") == []
    assert [(one.line, one.name) for one in scanned(source)] == [(3, 'tvm.device("llvm")')]
    assert port(source, releases()["0.27"]) == source.replace("device(t", "device_from_target(t")
