import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def expected(x, w, b):
    windows = sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)]), (3, 3), axis=(2, 3))[
        :, :, ::2, ::2
    ]
    return np.maximum(np.einsum("nchwij,ocij->nohw", windows, w) + b, 0)
