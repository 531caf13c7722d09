import numpy as np


def expected(x):
    return np.concatenate([x[:, 2:], x[:, :2]], axis=1)
