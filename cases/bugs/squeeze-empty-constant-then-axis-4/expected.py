def expected(x):
    return x.squeeze(4)
