import numpy as np


def expected(x):
    return np.exp(np.tanh(1 / (1 + np.exp(-x))))
