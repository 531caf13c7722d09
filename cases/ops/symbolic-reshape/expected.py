def expected(x):
    return x.reshape(-1, 2)
