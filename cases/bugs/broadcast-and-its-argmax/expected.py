def expected(x):
    return x, x.argmax(axis=0).astype("int32")
