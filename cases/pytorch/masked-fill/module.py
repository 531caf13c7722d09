from torch import nn


class MaskedFill(nn.Module):
    def forward(self, x, mask):
        return x.masked_fill(mask, -5.0)


def build():
    return MaskedFill()
