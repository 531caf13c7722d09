from torch import nn


def build():
    return nn.Sequential(nn.AvgPool2d(3, stride=1, padding=1))
