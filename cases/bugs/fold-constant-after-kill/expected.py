def expected(x):
    return x * 2
