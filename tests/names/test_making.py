from tvm_matrix.names.inventory import Entry
from tvm_matrix.names.making import imported, with_source

FILES = {
    "__init__.py": "from . import script",
    "script/__init__.py": "from . import registry, tir",
    "script/registry.py": "",
    "script/tir/__init__.py": "def prim_func(function): ...",
    "script/tir/__init__.pyi": "def block(name_hint=''): ...",
}


def module(**members):
    return Entry("module", members, (), None, False)


def test_an_imported_inventory_gains_the_words_that_only_the_parser_knows(tmp_path):
    for name, text in FILES.items():
        path = tmp_path / "python/tvm" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    seen = {name: module() for name in ("tvm", "tvm.script", "tvm.script.registry")}
    build = imported("old", "", {**seen, "tvm.script.tir": module(prim_func="")}, "")
    assert build.has("tvm.script.tir.block") is None
    names = with_source("old", "", tmp_path, None, build)
    assert names.method == "imported"
    assert [names.has(f"tvm.script.tir.{word}") for word in ("block", "prim_func", "other")] == [
        True,
        True,
        None,
    ]
    assert names.entry("tvm.script.tir.block").kind == "function"
