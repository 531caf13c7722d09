import numpy as np
import onnx

GRAPH = """
<ir_version: 4, opset_import: ["" : 9]>
cnn_separable_block (float[1, 4, 5, 5] x) => (float[1, 2, 1, 1] y)
{
    spatial = Conv <kernel_shape = [3, 3], strides = [2, 2], group = 4> (x, depthwise)
    active = Relu (spatial)
    mixed = Conv <kernel_shape = [1, 1]> (active, pointwise, bias)
    y = GlobalAveragePool (mixed)
}
"""
WEIGHTS = {"depthwise": (4, 1, 3, 3), "pointwise": (2, 4, 1, 1), "bias": (2,)}


def build():
    model = onnx.parser.parse_model(GRAPH)
    random = np.random.RandomState(0)
    for name, shape in WEIGHTS.items():
        values = random.uniform(-0.5, 0.5, shape).astype("float32")
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model
