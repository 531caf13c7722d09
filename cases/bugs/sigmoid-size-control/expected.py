def expected(signal):
    return 0.5 + 0.5 * (signal / (1 + abs(signal)))
