def expected(x, w, gate):
    return abs(gate)[:, None] + abs(gate) * (x @ w.T)
