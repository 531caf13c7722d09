import numpy as np


def expected(x, y):
    return np.where(x > y, x, y), x > y
