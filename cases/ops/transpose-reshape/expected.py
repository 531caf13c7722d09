def expected(x):
    return x.transpose(2, 0, 1).reshape(-1, 3)
