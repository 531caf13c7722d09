def expected(a, b, c):
    return a @ b @ c
