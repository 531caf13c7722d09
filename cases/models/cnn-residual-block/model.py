import numpy as np
import onnx

# Momentum has no effect in inference, but at any other value onnx's reference evaluator applies it.
GRAPH = """
<ir_version: 4, opset_import: ["" : 9]>
cnn_residual_block (float[1, 2, 4, 4] x) => (float[1, 2, 4, 4] y)
<float[2] variance = {0.5, 1.5}>
{
    first = Conv <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (x, first_kernel)
    normal = BatchNormalization <momentum = 1.0> (first, scale, bias, mean, variance)
    active = Relu (normal)
    second = Conv <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (active, second_kernel)
    joined = Add (second, x)
    y = Relu (joined)
}
"""
WEIGHTS = {
    "first_kernel": (2, 2, 3, 3),
    "scale": (2,),
    "bias": (2,),
    "mean": (2,),
    "second_kernel": (2, 2, 3, 3),
}


def build():
    model = onnx.parser.parse_model(GRAPH)
    random = np.random.RandomState(0)
    for name, shape in WEIGHTS.items():
        values = random.uniform(-0.5, 0.5, shape).astype("float32")
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model
