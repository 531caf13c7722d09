def expected(x):
    return x.clip(min=0)
