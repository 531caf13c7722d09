def expected(x, y):
    return x * x - y * y
