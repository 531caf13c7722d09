def expected(x):
    return x.argmax(axis=1).astype("int32")
