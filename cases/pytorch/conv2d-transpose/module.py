from torch import nn


def build():
    return nn.Sequential(nn.ConvTranspose2d(2, 3, 2, stride=2))
