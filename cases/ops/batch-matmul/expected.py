def expected(x, y):
    return x @ y.transpose(0, 2, 1)
