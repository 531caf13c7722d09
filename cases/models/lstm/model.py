import numpy as np
import onnx

GRAPH = """
<ir_version: 4, opset_import: ["" : 9]>
lstm (float[2, 1, 3] x) => (float[2, 1, 1, 4] sequence, float[1, 1, 4] hidden, float[1, 1, 4] cell)
{
    sequence, hidden, cell = LSTM <hidden_size = 4> (x, input_weights, hidden_weights, bias)
}
"""
WEIGHTS = {"input_weights": (1, 16, 3), "hidden_weights": (1, 16, 4), "bias": (1, 32)}


def build():
    model = onnx.parser.parse_model(GRAPH)
    random = np.random.RandomState(0)
    for name, shape in WEIGHTS.items():
        values = random.uniform(-0.5, 0.5, shape).astype("float32")
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model
