import numpy as np


def expected():
    signal = np.linspace(-1, 1, 1000, dtype="float32")
    return 0.5 + 0.5 * (signal / (1 + abs(signal)))
