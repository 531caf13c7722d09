from torch import nn


def build():
    return nn.Sequential(nn.Linear(5, 3))
