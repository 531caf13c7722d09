def expected(x, y):
    return x // y
