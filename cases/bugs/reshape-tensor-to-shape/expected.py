def expected(x, sizes):
    return x.reshape(sizes)
