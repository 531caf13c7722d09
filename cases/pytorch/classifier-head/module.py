from torch import nn


def build():
    return nn.Sequential(nn.AdaptiveAvgPool2d((1, 1)), nn.Flatten(), nn.Linear(4, 3), nn.LogSoftmax(dim=1))
