from torch import nn


def build():
    return nn.Sequential(nn.MaxPool2d(3, stride=2, padding=1))
