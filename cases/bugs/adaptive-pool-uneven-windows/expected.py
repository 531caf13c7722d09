def expected(x):
    rows = (x[:, :, :2] + x[:, :, 1:]) / 2
    return (rows[..., ::2] + rows[..., 1::2]) / 2
