import numpy as np
import onnx

GRAPH = """
<ir_version: 4, opset_import: ["" : 9]>
cnn_classifier (float[1, 1, 6, 6] image) => (float[1, 3] probabilities)
{
    features = Conv <kernel_shape = [3, 3]> (image, kernel, kernel_bias)
    active = Relu (features)
    pooled = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (active)
    flat = Flatten (pooled)
    logits = Gemm <transB = 1> (flat, classes, class_bias)
    probabilities = Softmax <axis = 1> (logits)
}
"""
WEIGHTS = {"kernel": (2, 1, 3, 3), "kernel_bias": (2,), "classes": (3, 8), "class_bias": (3,)}


def build():
    model = onnx.parser.parse_model(GRAPH)
    random = np.random.RandomState(0)
    for name, shape in WEIGHTS.items():
        values = random.uniform(-0.5, 0.5, shape).astype("float32")
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return model
