import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def expected(x, w):
    windows = sliding_window_view(x, 5, axis=2)[..., ::2]
    return np.einsum("ncwk,ock->now", windows, w)
