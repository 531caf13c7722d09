import numpy as np


def expected(x, indices):
    return np.take_along_axis(x, indices, axis=1)
