def expected(x):
    return x.mean(axis=(2, 3), keepdims=True)
