from torch import nn


def build():
    return nn.Sequential(nn.Conv2d(3, 3, 3, groups=3), nn.ReLU6())
