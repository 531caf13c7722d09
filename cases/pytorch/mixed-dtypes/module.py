from torch import nn


class MixedDtypes(nn.Module):
    def forward(self, x, counts):
        return x * counts


def build():
    return MixedDtypes()
