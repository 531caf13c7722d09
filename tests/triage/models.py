"""Models for the triage tests."""

from dataclasses import replace

import numpy as np
import onnx

from tests.support import ROOT
from tvm_matrix.catalog.builds import catalog
from tvm_matrix.environments.local import LocalBackend
from tvm_matrix.programs.onnx.loading import case_like, load
from tvm_matrix.programs.subject import Brought, ProgramFlags

# Each takes the float[2,4] tensor `a` and gives the float[2,4] tensor `b`. All fail on Relax in 0.27.
FAULTS = {
    "error": "i = Cast<to=6>(a) two = Constant<value=float {2.0}>() p = Pow(i, two) b = Cast<to=1>(p)",
    "wrong": "m = Neg(a) n = Sqrt(m) s = Sign(n) k = IsNaN(s) b = Cast<to=1>(k)",
    "crash": "i = Cast<to=6>(a) z = Cast<to=6>(w) q = Div(i, z) b = Cast<to=1>(q)",
}
VERDICTS = ROOT / "tests" / "triage" / "verdicts"


def bug(name):
    return ROOT / "cases" / "bugs" / name / "model.onnxtxt"


def text(body, opset=13, ir_version=8):
    return f'<ir_version: {ir_version}, opset_import: ["" : {opset}, "custom" : 1]>\ng {body}'


def write_model(folder, body, **versions):
    path = folder / "made.onnxtxt"
    path.write_text(text(body, **versions))
    return path


def load_onnx(helper, path, *flags, **named_flags):
    (subject,) = load(
        Brought.of("onnx", path, path)._replace(flags=ProgramFlags(*flags, **named_flags)), helper
    )
    return subject


def load_first_draw(helper, path, **flags):
    subject = load_onnx(helper, path, **flags)
    return replace(subject, case=case_like(helper, subject, subject.draws[0]), draws=subject.draws[:1])


def heavy_model(tail="y = Relu(p)"):
    """Its weights are too large for a request or a reproducer to hold."""
    model = onnx.parser.parse_model(
        text(f"(float[2,600] x) => (float[2,600] y) {{ p = MatMul(x, w) {tail} }}")
    )
    weights = np.random.default_rng(0).normal(size=(600, 600)).astype("float32")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    return model


def buried(folder, fault, before=31, after=27):
    """Paths of a model of 60 nodes or more, with skip connections and the fault inside, and of its inputs."""

    def chain(source, prefix, count, result):
        names = [source, *(f"{prefix}{index}" for index in range(count - 1)), result]
        steps = ("Tanh({0})", "Add({0}, {1})", "Mul({0}, w)", "Sigmoid({0})")
        return " ".join(
            f"{names[at + 1]} = {steps[at % 4].format(names[at], names[max(0, at - 2)])}"
            for at in range(count)
        )

    nodes = f"{chain('x', 'u', before, 'a')} {fault} {chain('b', 'v', after, 'y')}"
    body = f"(float[batch,4] x, float[batch,4] w) => (float[batch,4] y, float[batch,4] u5) {{ {nodes} }}"
    onnx.save(onnx.parser.parse_model(text(body)), folder / "big.onnx")
    values = np.linspace(0.1, 0.9, 8, dtype="float32").reshape(2, 4)
    np.savez(folder / "big.npz", x=values, w=values)
    return folder / "big.onnx", folder / "big.npz"


def installed(build):
    """The interpreter of a catalog build."""
    return LocalBackend().provision(catalog()[build], None, print).python
