def expected(x):
    return x.max()
