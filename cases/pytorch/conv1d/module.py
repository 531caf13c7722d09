from torch import nn


def build():
    return nn.Sequential(nn.Conv1d(2, 3, 3, dilation=2))
