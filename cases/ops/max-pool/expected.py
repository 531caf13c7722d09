import numpy as np


def expected(x):
    padded = np.pad(x, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=-np.inf)
    return padded.reshape(1, 2, 3, 2, 3, 2).max(axis=(3, 5))
