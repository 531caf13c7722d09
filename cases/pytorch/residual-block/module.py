from torch import nn


class ResidualBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 2, 3, padding=1)

    def forward(self, x):
        return nn.functional.relu(self.conv(x) + x)


def build():
    return ResidualBlock()
