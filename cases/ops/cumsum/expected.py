def expected(x):
    return x.cumsum(axis=1)
