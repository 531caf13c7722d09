def expected(x, w):
    return x @ w.T
