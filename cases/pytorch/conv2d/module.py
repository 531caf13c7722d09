from torch import nn


def build():
    return nn.Sequential(nn.Conv2d(2, 3, 3, stride=2, padding=1))
