def expected(x):
    return x.mean(axis=1), x.var(axis=1)
