def expected(x):
    return x[0:5:2, 4:1:-1]
