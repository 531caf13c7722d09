import numpy as np


def expected(a, b):
    return np.concatenate([a.T, b.T], axis=-1)
