import numpy as np


def expected(x, scale, bias, mean, variance):
    scale, bias, mean, variance = (value.reshape(3, 1, 1) for value in (scale, bias, mean, variance))
    return (x - mean) / np.sqrt(variance + 1e-5) * scale + bias
