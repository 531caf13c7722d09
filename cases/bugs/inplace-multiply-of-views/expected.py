import numpy as np


def expected(x):
    return np.stack([x * x, x], axis=1)
