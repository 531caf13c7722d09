def expected(x, bias):
    return x + bias
