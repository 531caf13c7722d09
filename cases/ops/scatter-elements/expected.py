import numpy as np


def expected(x, indices, updates):
    np.put_along_axis(x, indices, updates, axis=1)
    return x
