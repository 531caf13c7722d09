import numpy as np


def expected(x, scale, bias):
    groups = x.reshape(2, -1)
    normal = (groups - groups.mean(axis=1, keepdims=True)) / np.sqrt(groups.var(axis=1, keepdims=True) + 1e-5)
    return normal.reshape(x.shape) * scale.reshape(4, 1, 1) + bias.reshape(4, 1, 1)
