def expected(x, a, b):
    return x @ a - x @ b
