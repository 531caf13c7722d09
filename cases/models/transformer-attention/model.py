import numpy as np
import onnx

GRAPH = """
<ir_version: 4, opset_import: ["" : 9]>
transformer_attention (float[3, 8] x) => (float[3, 8] y)
<int64[3] by_head = {3, 6, 4}, int64[2] flat = {3, 8}, float scale = {0.5}>
{
    projected = MatMul (x, weights)
    heads = Reshape (projected, by_head)
    stacked = Transpose <perm = [1, 0, 2]> (heads)
    queries, keys, values = Split <axis = 0, split = [2, 2, 2]> (stacked)
    columns = Transpose <perm = [0, 2, 1]> (keys)
    products = MatMul (queries, columns)
    scores = Mul (products, scale)
    attention = Softmax <axis = 2> (scores)
    mixed = MatMul (attention, values)
    by_token = Transpose <perm = [1, 0, 2]> (mixed)
    merged = Reshape (by_token, flat)
    y = Add (merged, x)
}
"""
WEIGHTS = {"weights": (8, 24)}


def build():
    model = onnx.parser.parse_model(GRAPH)
    random = np.random.RandomState(0)
    for name, shape in WEIGHTS.items():
        values = random.uniform(-0.5, 0.5, shape).astype("float32")
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model
