def expected(x):
    return x.repeat(2, axis=2).repeat(2, axis=3)
