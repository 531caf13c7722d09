import numpy as np
import onnx

GRAPH = """
<ir_version: 4, opset_import: ["" : 9]>
lstm_cell (float[1, 3] x, float[1, 4] hidden, float[1, 4] cell)
    => (float[1, 4] next_hidden, float[1, 4] next_cell)
{
    joined = Concat <axis = 1> (x, hidden)
    gates = Gemm <transB = 1> (joined, weights, bias)
    i, f, g, o = Split <axis = 1, split = [4, 4, 4, 4]> (gates)
    admit = Sigmoid (i)
    keep = Sigmoid (f)
    candidate = Tanh (g)
    show = Sigmoid (o)
    kept = Mul (keep, cell)
    admitted = Mul (admit, candidate)
    next_cell = Add (kept, admitted)
    squashed = Tanh (next_cell)
    next_hidden = Mul (show, squashed)
}
"""
WEIGHTS = {"weights": (16, 7), "bias": (16,)}


def build():
    model = onnx.parser.parse_model(GRAPH)
    random = np.random.RandomState(0)
    for name, shape in WEIGHTS.items():
        values = random.uniform(-0.5, 0.5, shape).astype("float32")
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model
