import numpy as np


def expected(x, y):
    return np.concatenate([x, y])
