import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def expected(x, w):
    windows = sliding_window_view(x, (2, 2), axis=(1, 2))
    return np.einsum("nhwcij,ijco->nhwo", windows, w)
