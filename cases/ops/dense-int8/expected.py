def expected(x, w):
    return x.astype("int32") @ w.astype("int32").T
