def expected(x, bias):
    return x + bias.reshape(5, 1, 1, 1, 1, 1)
