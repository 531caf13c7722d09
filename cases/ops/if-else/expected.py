def expected(x, low, high):
    y = x * x if low < high else x + x
    return -y if high < low else y + x
