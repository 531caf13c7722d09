def expected(x):
    return x * x, 2 * x
