import numpy as np


def expected(x, scale, bias):
    centred = x.astype("float64") - x.mean(dtype="float64")
    return (centred / np.sqrt(centred.var() + 1e-5) * scale + bias).astype("float32")
