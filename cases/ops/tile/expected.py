import numpy as np


def expected(x):
    return np.tile(x, (2, 3))
