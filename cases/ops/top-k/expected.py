import numpy as np


def expected(x):
    indices = np.argsort(-x, axis=1)[:, :2]
    return np.take_along_axis(x, indices, axis=1), indices.astype("int32")
