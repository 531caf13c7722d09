def expected(x):
    return x.astype("int32")
