from torch import nn


class PermuteReshape(nn.Module):
    def forward(self, x):
        return x.permute(2, 0, 1).reshape(-1, 3)


def build():
    return PermuteReshape()
