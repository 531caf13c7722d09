import numpy as np


def expected(x, w):
    # The stride equals the kernel size, so no two patches overlap.
    return np.einsum("nchw,coij->nohiwj", x, w).reshape(1, 3, 6, 6)
