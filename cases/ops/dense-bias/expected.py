def expected(x, w, b):
    return x @ w.T + b
