import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def expected(x, w):
    windows = sliding_window_view(x, (3, 3), axis=(2, 3))
    return np.einsum("nchwij,cij->nchw", windows, w[:, 0])
