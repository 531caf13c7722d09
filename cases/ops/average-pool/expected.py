import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def expected(x):
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=np.nan)
    return np.nanmean(sliding_window_view(padded, (3, 3), axis=(2, 3)), axis=(4, 5))
