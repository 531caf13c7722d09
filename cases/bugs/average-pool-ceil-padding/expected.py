"""The result that the report asks for. ONNX's text asks for it only from opset 22, so no oracle insists."""

import numpy as np


def expected(x):
    padded = np.pad(x, [(0, 0), (0, 0), (1, 0), (1, 0)], constant_values=np.nan)
    return np.nanmean(padded.reshape(1, 1, 3, 2, 3, 2), axis=(3, 5))
