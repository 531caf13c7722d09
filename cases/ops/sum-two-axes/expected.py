def expected(x):
    return x.sum(axis=(0, 2), keepdims=True)
