import numpy as np
import onnx

GRAPH = """
<ir_version: 4, opset_import: ["" : 9]>
transformer_feed_forward (float[3, 4] x) => (float[3, 4] y)
<float epsilon = {0.00001}, float root_half = {0.70710678}, float one = {1.0}, float half = {0.5}>
{
    mean = ReduceMean <axes = [1]> (x)
    centred = Sub (x, mean)
    squares = Mul (centred, centred)
    variance = ReduceMean <axes = [1]> (squares)
    padded = Add (variance, epsilon)
    deviation = Sqrt (padded)
    normal = Div (centred, deviation)
    wide = MatMul (normal, up)
    scaled = Mul (wide, root_half)
    error = Erf (scaled)
    gate = Add (error, one)
    gated = Mul (wide, gate)
    active = Mul (gated, half)
    narrow = MatMul (active, down)
    y = Add (narrow, x)
}
"""
WEIGHTS = {"up": (4, 8), "down": (8, 4)}


def build():
    model = onnx.parser.parse_model(GRAPH)
    random = np.random.RandomState(0)
    for name, shape in WEIGHTS.items():
        values = random.uniform(-0.5, 0.5, shape).astype("float32")
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model
