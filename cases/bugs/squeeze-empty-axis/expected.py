def expected(x):
    return x
