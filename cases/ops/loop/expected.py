def expected(x, count):
    return x * 2 ** int(count)
