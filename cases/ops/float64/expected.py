import numpy as np


def expected(x, y):
    return np.sqrt(x) / y
